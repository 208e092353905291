"""Expression as a table: which cells are names, and whether the genes are its rows or its columns."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from anndata import AnnData

from .._core.reporting import examples, note, warn
from ._annotations import SAMPLE_LABELS
from ._cells import is_number, is_word, words
from ._matrix import Matrix, read_matrix
from ._table import Table, trimmed

_GENE_LABELS = {"gene", "genes", "geneid", "symbol", "symbols", "entrez", "entrezid", "ensembl", "feature", "probe"}
_NAME_LABELS = _GENE_LABELS | SAMPLE_LABELS | {"id", "name", "names", "index", "unnamed", "row", "rownames", "ref"}
_TIME_LABELS = ("time", "pseudotime", "timepoint")
_DESIGN_LABELS = (*_TIME_LABELS, "series", "batch", "replicate", "donor", "group", "cluster", "condition")
_FEATURE_COUNTS = ["Geneid", "Chr", "Start", "End", "Strand", "Length"]
_TOTALS = re.compile(
    r"(grand )?totals?:?|sum|mean|average|__[a-z_]+(aQual)?|N_(unmapped|multimapping|noFeature|ambiguous)"
)
_GENE_ID = re.compile(r"ENS[A-Z]*G\d{11}.*|FBgn\d+|WBGene\d+|AT\dG\d{5}|G\d+|gene_?\d+|ACTB|GAPDH", re.IGNORECASE)
_SAMPLE_ID = re.compile(r".*[ACGT]{12}.*|(GSM|SRR|ERR)\d+.*|(sample|cell)[-_ .]?\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Hints:
    """What the caller knows about a table's layout."""

    genes_in: str | None
    row_names: bool | None
    regulators: Collection[str]
    samples: Collection[str]


def read_table(table: Table, hints: Hints) -> AnnData:
    """Samples x genes from a table, with any columns of annotations in `obs` or `var`."""
    labels = _labels(table)
    named = _has_row_names(table, labels, hints) if hints.row_names is None else hints.row_names
    text_columns = [i for i in range(len(labels)) if (named if i == 0 and named else _is_annotation(table, labels, i))]
    columns = pd.Index(labels).delete(text_columns)
    _check_header(table, columns, named=named)
    matrix = _without_totals(read_matrix(table, labels, text_columns), table, named=named)
    rows = pd.Index(matrix.text[0].to_numpy()) if named else pd.RangeIndex(len(matrix.text)).astype(str)
    extra = _annotations(table, labels, matrix.text.iloc[:, int(named) :]).set_axis(rows)
    across = pd.DataFrame(index=columns)
    if (hints.genes_in or _orientation(table, labels[0], rows if named else None, columns, hints)) == "columns":
        return AnnData(matrix.values, obs=extra, var=across)
    if not named:
        raise ValueError(
            f"{table.path} has no column of gene names. If its first column is one, pass `row_names=True`."
        )
    if "" in rows:
        raise table.error(matrix.text.index[rows == ""][0], "the gene has no name")
    if (times := rows.str.lower().isin(_TIME_LABELS)).any():
        across["time"] = pd.DataFrame(AnnData(matrix.values[times]).to_df()).iloc[0].to_numpy(float)
        return AnnData(matrix.values[~times].T, obs=across, var=extra[~times])
    return AnnData(matrix.values.T, obs=across, var=extra)


def _labels(table: Table) -> list[str]:
    """One label for each column of the body."""
    header, *body = table.head
    if not body:
        raise ValueError(f"{table.path} has a header and no values.")
    labels = [header.cells[0].lstrip("# "), *trimmed(header.cells)[1:]]
    if 2 * sum(len(trimmed(row.cells)) == len(labels) + 1 for row in body) > len(body):
        if len(header.cells) > len(labels) and not all(is_word(row.cells[0]) for row in body):
            raise table.error(header.line, "the last column has no name")
        labels.insert(0, "")  # R writes no label for its row names
    return labels


def _has_row_names(table: Table, labels: list[str], hints: Hints) -> bool:
    """Whether the first column holds names. They may be numbers, such as Entrez ids."""
    label, body = labels[0], [row.cells for row in table.head[1:]]
    first = [cells[0] for cells in body]
    if label.lower() in _TIME_LABELS or label in hints.regulators:
        return False
    if not label or label == "Unnamed: 0" or 2 * sum(map(is_word, first)) > len(first):
        return label.lower() not in _DESIGN_LABELS or len(set(first)) == len(first)
    if not all(map(str.isdigit, first)):
        return False
    if words(label) & _NAME_LABELS and not re.search(r"\d", label):
        return True
    if len(set(first)) < len(first) or re.sub(r"\d+", "", label) == re.sub(r"\d+", "", labels[-1]):
        return False
    counting = len(first) > 3 and (np.diff([int(cell) for cell in first]) == 1).all()
    if counting or not all(cell.isdigit() for cells in body for cell in cells[1:20] if cell):
        warn(f"Took column {label!r} of {table.path} as names. If it holds values, pass `row_names=False`.")
        return True
    return False


def _is_annotation(table: Table, labels: list[str], position: int) -> bool:
    """Whether a column describes the rows: all text, or with a label that no gene has."""
    if labels[position].lower() in _DESIGN_LABELS or (position < 6 and labels[:6] == _FEATURE_COUNTS):
        return True
    cells = (row.cells[position] for row in table.head[1:] if position < len(row.cells))
    seen = False
    for cell in cells:
        if re.match(r"[-+\u2212<>(]?[\d.,]+\W*$", cell) or is_number(cell):
            return False
        seen = seen or is_word(cell)
    return seen or not labels[position]


def _check_header(table: Table, columns: pd.Index, *, named: bool) -> None:
    line = table.head[0].line
    if columns.empty:
        raise ValueError(f"{table.path} has no column of numbers. Its first row is {examples(table.head[0].cells)}.")
    if "" in columns:
        raise table.error(line, f"column {list(columns).index('') + named + 1} has values and no name")
    if all(map(is_number, columns)):
        counting = list(columns) in ([str(i + start) for i in range(len(columns))] for start in (0, 1))
        labelled = (
            named and words(table.head[0].cells[0]) <= _NAME_LABELS and not re.search(r"\d", table.head[0].cells[0])
        )
        entrez = columns.is_unique and all(map(str.isdigit, columns)) and "0" not in columns
        if not (counting or labelled or entrez):
            raise table.error(line, f"expected a header of names, and found the values {examples(columns, 3)}")
        if not labelled and all(map(str.isdigit, table.head[1].cells[named:])):
            warn(f"Took the numbers on line {line} of {table.path} as names. If they are counts, add a header.")


def _without_totals(matrix: Matrix, table: Table, *, named: bool) -> Matrix:
    """Leave out rows that sum up the others, from a spreadsheet, HTSeq or STAR."""
    if not named:
        return matrix
    totals = np.array([bool(_TOTALS.fullmatch(name) or _TOTALS.fullmatch(name.lower())) for name in matrix.text[0]])
    if not totals.any():
        return matrix
    warn(f"Left out the summary rows {examples(matrix.text[0][totals])} of {table.path}.")
    return Matrix(matrix.values[~totals], matrix.text[~totals])


def _annotations(table: Table, labels: list[str], text: pd.DataFrame) -> pd.DataFrame:
    """The columns that are not expression. A time column becomes `time`, and its courses `series`."""
    frame = pd.DataFrame(index=text.index)
    for position, cells in text.items():
        label = labels[position]
        if not label and cells.any():
            raise table.error(table.head[0].line, f"column {position + 1} has values and no name")
        if label.lower() in _TIME_LABELS and not cells.map(is_word).any():
            frame["time"] = table.numbers(cells, label)
        elif label:
            frame[label] = pd.Categorical(cells.mask(cells == ""))
    if "time" in frame and "series" not in frame and frame["time"].dtype == float:
        course = (frame["time"].diff() <= 0).cumsum() + 1
        lengths = course.value_counts()
        # Replicates and pseudotime also step back in time, but do not repeat one run of times as DREAM4 does.
        if lengths.min() == lengths.max() > 2 and frame["time"].nunique() == lengths.max():
            frame["series"] = pd.Categorical(course.astype(str))
    if len(frame.columns):
        note(f"Kept {examples(frame.columns)} from {table.path} as annotations, not as expression.")
    return frame


def _orientation(table: Table, corner: str, rows: pd.Index | None, columns: pd.Index, hints: Hints) -> str:
    """Where the genes are, from the firmest evidence that there is."""
    if rows is None:
        return "columns"

    def lean(names: Collection[str]) -> int:
        wanted = {name.casefold() for name in names}
        return int(rows.str.casefold().isin(wanted).sum() - columns.str.casefold().isin(wanted).sum())

    def look(pattern: re.Pattern[str]) -> int:
        return int(rows.str.fullmatch(pattern).any()) - int(columns.str.fullmatch(pattern).any())

    label = set() if re.search(r"\d", corner) else words(corner)
    for_rows = {
        "the regulators' names": lean(hints.regulators),
        "the annotations' sample names": -lean(hints.samples),
        f"the label {corner!r}": bool(label & _GENE_LABELS) - bool(label & SAMPLE_LABELS),
        "BEELINE's file name": "ExpressionData" in table.path.name,
        "the look of the names": look(_GENE_ID) - look(_SAMPLE_ID),
    }
    for evidence, strength in for_rows.items():
        if strength:
            where = "rows" if strength > 0 else "columns"
            note(f"Genes are in the {where} of {table.path}, going by {evidence}.")
            return where
    warn(
        f"Assumed that genes are in the columns of {table.path}: {examples(columns, 3)}. "
        "If those are samples, pass `genes_in='rows'`."
    )
    return "columns"
