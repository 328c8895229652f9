import polars as pl
import pytest
import xlsxwriter

from interturn.core.errors import InputError
from interturn.io.lists.rows import csv_text, parse_number, read_rows

EXPECTED = [
    {"file": "Süd 1.csv", "channels": "ia=1,ib=2", "rate_hz": "1000.5"},
    {"file": "b.csv", "channels": "", "rate_hz": "2000"},
]
CLEAN = 'file,channels,rate_hz\nSüd 1.csv,"ia=1,ib=2",1000.5\nb.csv,,2000\n'


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r").encode("utf-8-sig"),
        "sep=;\r\nFile;Channels;Rate (Hz)\r\nSüd 1.csv;ia=1,ib=2;1.000,5\r\n;;\r\nb.csv;;2000\r\n".encode("cp1252"),
        "Each file\nfile\n\nFILE\tchannels\trate hz\t\n Süd 1.csv \tia=1,ib=2\t1000.5\t\nb.csv\t\t2000".encode(),
        (CLEAN + "file,channels,rate_hz\n\n").encode(),
    ],
)
def test_a_list_as_people_save_it(data):
    assert read_rows(data, required=["file"]) == EXPECTED


def test_a_workbook_with_a_cover_sheet(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "list.xlsx") as book:
        book.add_worksheet().write(0, 0, "Cover")
        sheet = book.add_worksheet()
        for index, cells in enumerate(
            [["File", "Channels", "Rate Hz"], ["Süd 1.csv", "ia=1,ib=2", 1000.5], ["b.csv", "", 2000]]
        ):
            sheet.write_row(index + 2, 1, cells)
    rows = read_rows(path, required=["file"])
    assert (rows, [row.line for row in rows]) == (EXPECTED, [4, 5])


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "It is empty"),
        (b"path,label\na.csv,1\n", "header row with file. Its columns are path, label"),
        (b"file,load\na.csv,0,5\n", "Line 2 .* 3 cells"),
        (b"file,Load,load\na.csv,1,2\n", "two columns called load"),
        (b'file,note\na.csv,"loud\nb.csv,quiet\n', "quote"),
        (b"PK\x03\x04 and no more", "cannot be read as a workbook"),
    ],
)
def test_refusals(data, reason):
    with pytest.raises(InputError, match=reason):
        read_rows(data, required=["file"])


@pytest.mark.parametrize(
    ("text", "value"), [("1,5", 1.5), ("0,125", 0.125), ("1,234.5", 1234.5), ("1.234", 1.234), ("−2e3", -2000)]
)
def test_numbers(text, value):
    assert parse_number(text) == value


@pytest.mark.parametrize("text", ["1,234", "nan", "", "5 kW", "1e999"])
def test_what_is_not_plainly_a_number_is_refused(text):
    with pytest.raises(InputError):
        parse_number(text)


def test_formulas_are_written_as_text_and_read_back_unchanged():
    names = ["=1+1", "@SUM(A1)", "-2+3", "+x", "-2.5", "pump"]
    text = csv_text(pl.DataFrame({"name": names, "=level": [-1.5] * 6}))
    assert [line.split(",")[0] for line in text.splitlines()[1:]] == [
        "'=1+1",
        "'@SUM(A1)",
        "'-2+3",
        "'+x",
        "-2.5",
        "pump",
    ]
    assert text.startswith("name,'=level\n'=1+1,-1.5\n")
    assert [row["name"] for row in read_rows(text.encode(), required=["name"])] == names


@pytest.mark.parametrize(
    ("line", "rate"), [("1.250;0,5", "1250"), ("1,250;0.5", "1250"), ("1.250;0.5", "1.250"), ("1,250;1", "1,250")]
)
def test_other_columns_settle_a_mark_that_could_group_thousands(line, rate):
    assert read_rows(f"rate;load\n{line}\n".encode())[0]["rate"] == rate
