"""One offline page on which to read scored rows and label them."""

from scigraft.workflows.review.page import check_page, review, write_page
from scigraft.workflows.review.queue import Queue

__all__ = ["Queue", "check_page", "review", "write_page"]
