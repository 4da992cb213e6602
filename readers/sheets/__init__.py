"""Tables as people save them: files to cells, cells to named columns, columns to features."""
