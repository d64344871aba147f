"""Users' tables in any usual format: the one reader, and a writer.

Each format delivers `Block`s of headings and numbers. Text passes through `text` (lines), `layout`
(separator and header) and `body` (numbers). A `Table` converts a column to SI when it is fetched.
"""

from hapticd.tables.reading import read_table, read_tables
from hapticd.tables.table import Table
from hapticd.tables.units import Quantity
from hapticd.tables.write import write_table

__all__ = ["Quantity", "Table", "read_table", "read_tables", "write_table"]
