"""Sphinx's settings. `make docs` builds the site from the repository's root, so links work here and there alike."""

import sys
from pathlib import Path

import candor

sys.path.insert(0, str(Path(__file__).parent))

project = "Candor"
release = candor.__version__
extensions = ["myst_parser", "site_pages"]

root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**"]
exclude_patterns = [".*", "build", "outputs", "tests"]  # or Sphinx walks through them
source_suffix = {".md": "markdown"}
myst_heading_anchors = 4
smartquotes = False  # they would turn the quotes and dashes of a command into others
add_module_names = False
toc_object_entries = False
maximum_signature_line_length = 300

html_theme = "furo"
html_title = f"Candor {release}"
html_static_path = ["static"]
html_css_files = ["site.css"]
html_show_search_summary = False  # a browser refuses to fetch them from a folder on disk
html_copy_source = False
html_show_copyright = False
html_use_index = False
html_domain_indices = False
