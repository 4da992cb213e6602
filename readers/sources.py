"""Where the benchmark files come from. Each has a checksum, so its bytes cannot change."""

from urllib.parse import quote

from candor.readers.download import RemoteFile

_GITHUB = "https://raw.githubusercontent.com"
_PRUIRUI = f"{_GITHUB}/pruirui/partial_label_realworld_dataset/a43c823f1cf2575e7fc74bcdfc307463e0bd44bd"
_FUCHS = f"{_GITHUB}/mathefuchs/robust-pll/398659255438af55e163e0e9e1697c2d423ee97d/external/realworld-datasets"
_PLANETOID = f"{_GITHUB}/kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data"


def _partial_labels(name: str, mirror_name: str, checksum: str) -> RemoteFile:
    urls = (f"{_PRUIRUI}/{quote(name)}", f"{_FUCHS}/{mirror_name}")
    return RemoteFile(path=f"pll/{name}", urls=urls, checksum=checksum)


def _planetoid(folder: str, *hashes: str, parts: str = "allx tx graph test.index") -> tuple[RemoteFile, ...]:
    names = [f"ind.{folder.lower()}.{part}" for part in parts.split()]
    return tuple(
        RemoteFile(path=f"{folder}/raw/{name}", urls=(f"{_PLANETOID}/{name}",), checksum=checksum)
        for name, checksum in zip(names, hashes, strict=True)
    )


def _idx_files(folder: str, mirrors: tuple[str, ...], *hashes: str) -> tuple[RemoteFile, ...]:
    names = [f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k") for kind in ("images-idx3", "labels-idx1")]
    return tuple(
        RemoteFile(path=f"{folder}/{name}", urls=tuple(f"{url}/{name}" for url in mirrors), checksum=f"md5:{md5}")
        for name, md5 in zip(names, hashes, strict=True)
    )


def _cifar(name: str, md5: str) -> tuple[RemoteFile, ...]:
    url = f"https://www.cs.toronto.edu/~kriz/{name}"
    return (RemoteFile(path=f"cifar/{name}", urls=(url,), checksum=f"md5:{md5}"),)


PICTURES = {
    "fashion_mnist": _idx_files(
        "fashion-mnist",  # as in Debian's /usr/share/datasets
        (
            f"{_GITHUB}/zalandoresearch/fashion-mnist/master/data/fashion",
            "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com",
        ),
        "8d4fb7e6c68d591d4c3dfef9ec88bf0d",
        "25c81989df183df01b3e8a0aad5dffbe",
        "bef4ecab320f06d8554ea6380940ec79",
        "bb300cfdad3c16e7a12a480ee83cd310",
    ),
    "mnist": _idx_files(
        "mnist",
        ("https://ossci-datasets.s3.amazonaws.com/mnist", "https://storage.googleapis.com/cvdf-datasets/mnist"),
        "f68b3c2dcbeaaa9fbdd348bbdeb94873",
        "d53e105ee54ea40749a09fcbcd1e9432",
        "9fb629c4189551a2d022fa330f9573f3",
        "ec29112dd5afa0611ce80d1b7f02629c",
    ),
    "cifar10": _cifar("cifar-10-binary.tar.gz", "c32a1d4ab5d03f1284b67883e8d87530"),
    "cifar100": _cifar("cifar-100-binary.tar.gz", "03b5dce01913d631647c71ecec9e9cb8"),
}

PARTIAL_LABELS = {
    "lost": _partial_labels(
        "lost.mat", "lost.mat", "sha256:42a8cc43e05578087e7b8ca194647829ec535dc4d0a86cf47f357c5eb3146e4f"
    ),
    "msrcv2": _partial_labels(
        "MSRCv2.mat", "msrc-v2.mat", "sha256:948e4d443a5450308f05aa689bc82d9bcc7af699a113a6a81c40ef337a20c393"
    ),
    "birdsong": _partial_labels(
        "BirdSong.mat",
        "bird-song.mat",
        "sha256:2170d46765a151ac80623d9a1242e0299802236e5574442bdb596bef90f50743",
    ),
    "soccer": _partial_labels("Soccer Player.mat", "soccer.mat", "git:3372e7350e06eba374c715e07fbd18e2555e00ec"),
    "yahoo": _partial_labels("Yahoo! News.mat", "yahoo-news.mat", "git:c9c3c35a6562ece4dffca8e7997c4c9cdcd12354"),
    "italian": RemoteFile(
        path="pll/Italian.mat",
        urls=(f"{_PRUIRUI}/italian.mat",),
        checksum="sha256:7981fff3efd2df21abfac990d71777dd9637bf6ab8ccd15066b086287b9e6fde",
    ),
}

PLANETOID = {
    "cora": _planetoid(
        "Cora",
        "sha256:9419ba2f26f5c35243db64aba110e0f35a04851609e0dc5433450676ca6b8543",
        "sha256:b9afbaa4a400df991f6f02ef677e1e44da55ffc04801fd02f9e673987829226a",
        "sha256:58f13302f39dde8852dad6fe6d15b89b077b6d7f837626bce671ef80344b383d",
        "sha256:297ce89af2b51a6a194181c7dbe1796c6a1cf9cd9349a88383b1b1e227867875",
    ),
    "citeseer": _planetoid(
        "CiteSeer",
        "sha256:2ac30345d95c9ec933a817ee0bdd6a5f077f8c184a20e696910192d534414668",
        "sha256:539a8906a2da97628d212f2fdd668c109a8b3f0d36574b59e5d3fd5b5303da21",
        "sha256:d79a4ef9d3e7169aee8946145f6b7306e35bc79bffad26346cfb94e10e9912a7",
        "sha256:2af990671580b6b2df5d158d1038f8292e30c9cd821b5453f399659b25b723d4",
    ),
    "pubmed": _planetoid(
        "PubMed",
        "git:3b86bccf08111c37c632a9dd8ab63db25ea76361",
        "sha256:4eb5f5d0f30f26497eb0ac6ac9719d09c67e284f1ed0385c93f3ef27a671da3d",
        "sha256:5b89f0036ca22909471f1e6558eb42fa06e0c730a577bde5b058b40638f81dc9",
        "sha256:b101d421688bbaecbd82e8a18f1e282378d6830f3a37666f28ebc47f844341b5",
    ),
}

PLANETOID_CLASSES = {
    "cora": _planetoid(
        "Cora",
        "sha256:2b998f5cc7fedc86e7f97ca2498f47a1ffc1462c29e2d578b23bf3f62b6e7d71",
        "sha256:41f5ac76596a1699cc33f53084a2419e92961c42bb75f36fc38e616d348532ad",
        parts="ally ty",
    ),
    "citeseer": _planetoid(
        "CiteSeer",
        "sha256:f704b2d986dde6c2669934de1f3ae5696a6cf9455c0f6b2646a2d135ea0a1c95",
        "sha256:55e5bd1ba1e733a04598753ad1a8d57957f4b8f89e74519f41f4f4938767e4ce",
        parts="ally ty",
    ),
    "pubmed": _planetoid(
        "PubMed",
        "sha256:0c37bbe3b5014ec365e9d393cf4791925e5ed94fb194305d74f064a8d7b50f0e",
        "sha256:ee2e0d4819d9fbcc403689c3bf2e49face401b605932f093bc58ab6461130fdd",
        parts="ally ty",
    ),
}
