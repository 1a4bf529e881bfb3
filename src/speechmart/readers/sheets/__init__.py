"""The one reader of sheets and tables: CSV, TSV, workbooks, SPSS, Stata, SAS and Parquet.

Messages name the cell but not the file, which the caller adds.
"""

from speechmart.readers.sheets.layout import SUFFIXES, read_sheet
from speechmart.readers.sheets.records import MAX_BYTES, check_size
from speechmart.readers.sheets.sheet import Sheet, fold_header

__all__ = ["MAX_BYTES", "SUFFIXES", "Sheet", "check_size", "fold_header", "read_sheet"]
