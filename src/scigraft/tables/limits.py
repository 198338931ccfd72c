"""The sizes past which input is refused."""

MAX_CELL = 10_000_000  # characters; a long book is a tenth of this
MAX_LINE = 256_000_000  # characters; one INDRA statement can carry 100,000 evidences
MAX_COLUMNS = 2_000
MAX_NESTING = 64  # brackets within brackets, in JSON or BEL
MAX_DIGITS = 4_000  # in one JSON number; Python converts no more
MAX_MEMBERS = 100  # of one complex, whose pairs grow with the square of this
HEADER_SEARCH_ROWS = 50
MAX_WORKBOOK = 2_000_000_000  # bytes, unpacked
MAX_SHEET_CELLS = 100_000_000
