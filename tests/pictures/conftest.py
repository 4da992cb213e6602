import gzip
import io
import tarfile

import numpy as np
import pytest

from support import stripes


@pytest.fixture(scope="session")
def picture_data(tmp_path_factory):
    """A data folder with generated files in the formats of the four benchmarks."""
    folder = tmp_path_factory.mktemp("picture_data")
    for name in ("mnist", "fashion-mnist", "cifar"):
        (folder / name).mkdir()
    for part, rows in (("train", 120), ("t10k", 30)):
        pictures, labels = stripes(rows, seed=rows)
        for name in ("mnist", "fashion-mnist"):
            for kind, array in (("images-idx3", pictures), ("labels-idx1", labels.astype(np.uint8))):
                header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, dtype=">u4").tobytes()
                (folder / name / f"{part}-{kind}-ubyte.gz").write_bytes(gzip.compress(header + array.tobytes()))

    def records(*labels):
        """Each picture is red by its label, and blue in the last pixel of its first row."""
        planes = np.zeros((len(labels[0]), 3, 32, 32), dtype=np.uint8)
        planes[:, 0], planes[:, 2, 0, 31] = np.array(labels[-1])[:, None, None], 255
        return np.column_stack([*labels, planes.reshape(len(planes), -1)]).astype(np.uint8).tobytes()

    ten = {f"data_batch_{n}.bin": records([n, n + 1]) for n in (3, 1, 2, 5, 4)} | {"test_batch.bin": records([9, 0, 7])}
    ten["batches.meta.txt"] = "".join(f"class_{n}\n" for n in range(10)).encode() + b"\n"
    hundred = {"train.bin": records([1, 2, 3], [40, 99, 0]), "test.bin": records([4], [77])}
    hundred["fine_label_names.txt"] = "".join(f"class_{n}\n" for n in range(100)).encode()
    for name, inner, files in (("10", "cifar-10-batches-bin", ten), ("100", "cifar-100-binary", hundred)):
        with tarfile.open(folder / f"cifar/cifar-{name}-binary.tar.gz", "w:gz") as archive:
            archive.add(folder / "mnist", arcname=inner, recursive=False)
            for file, content in files.items():
                (member := tarfile.TarInfo(f"{inner}/{file}")).size = len(content)
                archive.addfile(member, io.BytesIO(content))
    return folder
