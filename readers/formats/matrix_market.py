"""Matrix Market files."""

import io

from scipy import sparse
from scipy.io import mminfo, mmread

from candor.readers.links.listing import check_graph_size
from candor.readers.user_file import UserFile


def parse(file: UserFile) -> sparse.coo_array:
    content = (file.text().replace("\u00a0", " ").strip() + "\n").encode()
    with file.parsing("Matrix Market", "Check that the file is whole"):
        rows, columns, entries, *_ = mminfo(io.BytesIO(content))
        check_graph_size(file.path, max(rows, columns), entries)
        return sparse.coo_array(mmread(io.BytesIO(content), spmatrix=False))
