"""Write one recording as many instruments and people would, for the conformance test, the benchmarks and the fuzzer.

The layouts imitate the makers' exports. None of this uses the readers or writers under test.
"""

import gzip
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from interturn.core.data.recording import Recording

NAMES = ("Ia", "Ib", "Ic", "Va", "Vb", "Vc")
UNITS = "AAAVVV"
SCOPE = tuple(f"CH{number}" for number in range(1, 7))
START = datetime(2024, 3, 31, 23, 59, 59, 900_000)


@dataclass(frozen=True)
class Signals:
    """Three currents and three phase voltages, as rows of `values`."""

    values: np.ndarray
    rate_hz: float

    @classmethod
    def of(cls, recording: Recording) -> "Signals":
        return cls(np.array(list(recording.signals.values())), recording.sample_rate_hz)

    @classmethod
    def balanced(cls, samples: int, rate_hz: float = 5000.0) -> "Signals":
        angle = 2 * np.pi * (50 * np.arange(samples) / rate_hz - np.arange(3)[:, None] / 3)
        noise = np.random.default_rng(0).normal(0, 0.002, (6, samples))
        return cls(np.vstack([9 * np.cos(angle - 0.6), 325 * np.cos(angle)]) + noise, rate_hz)

    @property
    def time_s(self) -> np.ndarray:
        return np.arange(self.values.shape[1]) / self.rate_hz

    @property
    def named(self) -> dict[str, np.ndarray]:
        return dict(zip(NAMES, self.values, strict=True))


@dataclass(frozen=True)
class Style:
    filename: str
    write: Callable[[Signals, Path], object]
    names: tuple[str, ...] = ()
    """The names to give to --channels, where the file does not show the roles."""
    needs_rate: bool = False
    options: dict[str, str] = field(default_factory=dict)

    def save(self, signals: Signals, folder: Path) -> tuple[Path | list[Path], dict[str, object]]:
        """Write the file, and return it with the options that read it."""
        path = folder / self.filename
        written = self.write(signals, path)
        options: dict[str, object] = dict(self.options)
        if self.names:
            options["channels"] = dict(zip(map(str.lower, NAMES), self.names, strict=True))
        if self.needs_rate:
            options["rate_hz"] = signals.rate_hz
        return written if isinstance(written, list) else path, options


def text(head, first=None, *, separator=",", number="{:.7g}", end="", eol="\n", encoding="utf-8", foot="", gain=1):
    """A writer of text. `head` may use {rate}, {step} and {count}; `first` gives each row's leading cell."""
    first = first or (lambda index, time_s: number.format(time_s))
    comma = separator == ";"

    def write(signals, path):
        rows = (signals.values * np.reshape(gain, (-1, 1))).T.tolist()
        lines = [
            separator.join([*filter(lambda cell: cell is not None, [first(index, time_s)]), *map(number.format, row)])
            for index, (time_s, row) in enumerate(zip(signals.time_s.tolist(), rows, strict=True))
        ]
        body = "".join((line.replace(".", ",") if comma else line) + end + "\n" for line in lines)
        settings = {"rate": signals.rate_hz, "step": 1 / signals.rate_hz, "count": len(lines)}
        path.write_text(head.format(**settings) + body + foot, encoding=encoding, newline=eol)

    return write


def _join(cells: Iterable[str], separator: str = ",") -> str:
    return separator.join(cells) + "\n"


def _stamp(pattern: str) -> Callable[[int, float], str]:
    return lambda index, time_s: (START + timedelta(seconds=time_s)).strftime(pattern)


def _none(index: int, time_s: float) -> None:
    return None


def _small_tektronix(signals, path):
    paths = [path.with_name(f"F0000{name}.CSV") for name in SCOPE]
    for file, name, unit, values in zip(paths, SCOPE, UNITS, signals.values, strict=True):
        settings = [f"Record Length,{values.size:e}", f"Sample Interval,{1 / signals.rate_hz:e}"]
        settings += ["Trigger Point,1.25e+03", ",", ",", ",", f"Source,{name}", f"Vertical Units,{unit}"]
        settings += ["Vertical Scale,2.0e+00", "Horizontal Units,s", "Pt Fmt,Y", "Probe Atten,10.0", "Model,TDS2024"]
        settings += [","] * values.size
        rows = zip(settings, signals.time_s - 0.05, values, strict=False)
        file.write_text("".join(f"{side},,{t:17.12f},{value:11.5f},\n" for side, t, value in rows), newline="\r\n")
    return paths


def comtrade(data_type, year="1999", *, single=False, secondary=False, stamps_only=False):
    def write(signals, path):
        count, ratio = signals.values.shape[1], 40 if secondary else 1
        steps = np.abs(signals.values).max(axis=1) / 32000
        counts = signals.values / steps[:, None]
        counts = counts if data_type == "FLOAT32" else np.rint(counts)
        lines = ["Plant,Relay" + (f",{year}" if year != "1991" else ""), "7,6A,1D"]
        for index, (name, unit, step) in enumerate(zip(NAMES, UNITS, steps.tolist(), strict=True), 1):
            sides = "" if year == "1991" else f",{ratio * 5},5,{'S' if secondary else 'P'}"
            lines.append(f"{index},{name},{name[1].upper()},,{unit},{step / ratio!r},0,0,-32767,32767{sides}")
        lines += ["1,Trip,0" if year == "1991" else "1,Trip,,,0", "50"]
        lines += ["0", f"0,{count}"] if stamps_only else ["1", f"{signals.rate_hz},{count}"]
        lines += ["03/31/24,12:00:00.000000" if year == "1991" else "31/03/2024,12:00:00.000000"] * 2
        lines += [data_type] + ["1"] * (year != "1991") + ["0,0", "0,0"] * (year == "2013")
        table = np.column_stack([np.arange(1, count + 1), np.rint(signals.time_s * 1e6), counts.T, np.zeros(count)])
        if data_type == "ASCII":
            data = pl.DataFrame(table.astype(np.int64)).write_csv(include_header=False, line_terminator="\r\n").encode()
        else:
            analog = {"BINARY": "<i2", "BINARY32": "<i4", "FLOAT32": "<f4"}[data_type]
            data = np.rec.fromarrays(table.T, formats=["<u4", "<u4", *[analog] * 6, "<u2"]).tobytes()
        config = "".join(f"{line}\r\n" for line in lines)
        if single:
            config = f"--- file type: CFG ---\r\n{config}--- file type: DAT {data_type}: {len(data)} ---\r\n"
            path.write_bytes(config.encode() + data)
        else:
            path.write_bytes(config.encode())
            path.with_suffix(".dat").write_bytes(data)

    return write


def _zipped_comtrade(signals, path):
    comtrade("BINARY")(signals, path.with_suffix(".cfg"))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for suffix in (".cfg", ".dat"):
            archive.write(path.with_suffix(suffix), f"event{suffix}")


def _gzipped(signals, path):
    text(_join(["time", *NAMES]))(signals, path)
    path.write_bytes(gzip.compress(path.read_bytes(), mtime=0))


def _tdms(signals, path):
    from nptdms import ChannelObject, TdmsWriter

    with TdmsWriter(path) as writer:
        for part in np.array_split(signals.values, 3, axis=1):
            writer.write_segment(
                [
                    ChannelObject("Bench", name, values, {"wf_increment": 1 / signals.rate_hz, "unit_string": unit})
                    for name, unit, values in zip(NAMES, UNITS, part, strict=True)
                ]
            )


def _mdf(version, compression=0):
    def write(signals, path):
        from asammdf import MDF, Signal

        with MDF(version=version) as file:
            channels = zip(signals.values, UNITS, NAMES, strict=True)
            file.append([Signal(values, signals.time_s, unit, name) for values, unit, name in channels])
            file.append([Signal(np.arange(5.0), np.arange(5.0), "°C", "Temperature")])
            file.save(path, overwrite=True, compression=compression)

    return write


def _matlab(variables, **options):
    def write(signals, path):
        from scipy.io import savemat

        savemat(path, variables(signals), **options)

    return write


def _matlab_hdf(signals, path):
    import h5py

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in {**signals.named, "fs": np.array([signals.rate_hz])}.items():
            file.create_dataset(f"test/run/{name}", data=values[None]).attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\x02IM")


def _wav(signals, path):
    from scipy.io import wavfile

    counts = signals.values * np.repeat([1000, 50], 3)[:, None]
    wavfile.write(path, round(signals.rate_hz), np.rint(counts.T).astype(np.int16))


def _workbook(signals, path):
    import xlsxwriter

    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("About").write(0, 0, "Pump 7, March")
        sheet = book.add_worksheet("Data")
        sheet.write(0, 1, "Pump 7")
        sheet.write_row(2, 1, ["Time (ms)", *NAMES])
        for index, values in enumerate([signals.time_s * 1000, *signals.values], 1):
            sheet.write_column(3, index, values.tolist())


def _parquet(signals, path):
    pl.DataFrame({"time": signals.time_s, **signals.named}).write_parquet(path)


def _dated_parquet(signals, path):
    stamps = np.datetime64(START, "ns") + np.rint(signals.time_s * 1e9).astype("timedelta64[ns]")
    pl.DataFrame({**signals.named, "at": stamps, "site": "north"}).write_parquet(path)


_PLAIN = _join(["time", *NAMES])
_WITH_UNITS = [f"{name} ({unit})" for name, unit in zip(NAMES, UNITS, strict=True)]
_LVM = (
    "LabVIEW Measurement\t\nWriter_Version\t2\nSeparator\tTab\n***End_of_Header***\t\n\t\nChannels\t6\n"
    + _join(["Samples", *["{count}"] * 6], "\t")
    + _join(["Y_Unit_Label", *["Amps"] * 3, *["Volts"] * 3], "\t")
    + _join(["Delta_X", *["{step:E}"] * 6], "\t")
    + "***End_of_Header***\t\n"
    + _join(["X_Value", *NAMES, "Comment"], "\t")
)
_YOKOGAWA = (
    '"Header Size"    ,6\n"Model"          ,"DL850   "\n'
    + _join(['"TraceName"      ', *(f'"{name}   "' for name in SCOPE)])
    + _join(['"VUnit"          ', *(f'"{unit}     "' for unit in UNITS)])
    + _join(['"HResolution"    ', *["{step:E}"] * 6])
    + _join(['"HOffset"        ', *["0.0E+00"] * 6])
    + "\n"
)
_SIGLENT = (
    "Record Length,Analog:{count}\nSample Interval,CH1:{step:.9f}\n"
    + _join(["Vertical Units", *(f"{name}:{unit}" for name, unit in zip(SCOPE, UNITS, strict=True))])
    + "Horizontal Units,s\nModel Number,SDS1204X-E\n"
    + _join(["Source", *SCOPE])
    + _join(["Second", *["Value"] * 6])
)
_PICO = [f"Kanal {letter}" for letter in "ABCDEF"]
_HIOKI = (
    '"File name","WAVE0001.CSV","V 1.00"\n"Trigger Time","\'24-03-31 09:14:03"\n"Ch","Mode","Range"\n'
    '"CH-1","Current","20A"\n"Time","I1[A]","I2[A]","I3[A]","U1[V]","U2[V]","U3[V]","Event",\n'
)
_TEKTRONIX = (
    "Model,MDO3024\nPoint Format,Y,\nHorizontal Units,s,\nSample Interval,{step},\nRecord Length,{count},\n"
    + _join(["Probe Attenuation", *["10"] * 6])
    + _join(["Vertical Units", *UNITS])
    + ",,\nLabel,,\n"
    + _join(["TIME", *SCOPE])
)

TEXT = [
    Style("plain.csv", text(_PLAIN)),
    Style("no-header.csv", text(""), names=tuple("234567")),
    Style("no-time.csv", text(_join(NAMES), _none), needs_rate=True),
    Style("windows.csv", text(_PLAIN.upper(), eol="\r\n", encoding="utf-8-sig", end=",")),
    Style("old-mac.csv", text(_PLAIN, eol="\r")),
    Style("unicode-text.txt", text(_PLAIN.replace(",", "\t"), separator="\t", encoding="utf-16", eol="\r\n")),
    Style("quoted.csv", text(_PLAIN, number='"{:.7g}"')),
    Style("padded.csv", text(_PLAIN.replace(",", " , "), number=" {:14.6E} ")),
    Style("aligned.txt", text("# " + _join(["Time (s)", *_WITH_UNITS], "   "), separator=" ", number="{:14.6f}")),
    Style("title-and-total.csv", text("Pump 7,,,,,,\n,,,,,,\n" + _PLAIN, foot=",,,,,,\nMean,0,0,0,0,0,0\nEnd\n")),
    Style("data-frame.csv", text("," + _PLAIN, lambda index, time_s: f"{index},{time_s}")),
    Style(
        "german-excel.csv",
        text(
            "Prüfstand Süd;;\n" + _join(["Zeit [µs]", "Strom L1;Strom L2;Strom L3;U L1-N;U L2-N;U L3-N"], ";"),
            lambda index, time_s: f"{time_s * 1e6:.1f}",
            separator=";",
            encoding="cp1252",
        ),
    ),
    Style(
        "prefixes.csv",
        text(
            "time_ms,IR (mA),IS (mA),IT (mA),UR (kV),US (kV),UT (kV)\n",
            lambda index, time_s: f"{time_s * 1e3:.4f}",
            gain=[1e3] * 3 + [1e-3] * 3,
        ),
    ),
    Style("iso-stamps.csv", text(_join(["timestamp", *NAMES]), _stamp("%Y-%m-%dT%H:%M:%S.%f+02:00"))),
    Style("us-logger.csv", text(_join(["Date,Time", *_WITH_UNITS]), _stamp("%m/%d/%Y,%I:%M:%S.%f %p"))),
    Style("time-of-day.csv", text(_join(["Time", *NAMES]), _stamp("%H:%M:%S.%f"))),
    Style("unix-time.csv", text(_join(["timestamp", *NAMES]), lambda index, time_s: f"{1.7e9 + time_s:.6f}")),
    Style("coarse-time.csv", text(_PLAIN, lambda index, time_s: f"{time_s:.3f}")),
    Style("stated-rate.csv", text("# Sample rate: {rate} Hz\n" + _join(NAMES), _none)),
    Style("labview.lvm", text(_LVM, lambda index, time_s: "", separator="\t", eol="\r\n")),
    Style("tektronix.csv", text(_TEKTRONIX, number="{:.6e}"), names=SCOPE),
    Style("small-tektronix.csv", _small_tektronix, names=SCOPE),
    Style(
        "rigol.csv",
        text(
            _join(["X", *SCOPE, "Start,Increment,"]) + _join(["Sequence", *["Volt"] * 6, "-6.0e-02,{step:e},"]),
            lambda index, time_s: str(index),
            end=",",
            gain=[0.1] * 3 + [0.01] * 3,
        ),
        names=SCOPE,
        options={"scale": "i=10,v=100"},
    ),
    Style(
        "rigol-dho.csv",
        text(
            _join(
                [*(f"{name}({unit})" for name, unit in zip(SCOPE, UNITS, strict=True)), "t0 =-6e-02s, tInc = {step:e},"]
            ),
            _none,
            end=",,",
        ),
        names=SCOPE,
    ),
    Style(
        "keysight.csv",
        text("x-axis,1,2,3,4,5,6\nsecond,Ampere,Ampere,Ampere,Volt,Volt,Volt\n", number="{:+.6E}"),
        names=tuple("123456"),
    ),
    Style("siglent.csv", text(_SIGLENT), names=SCOPE),
    Style("yokogawa.csv", text(_YOKOGAWA, lambda index, time_s: "", number="{:16.5E}", end=","), names=SCOPE),
    Style(
        "picoscope.csv",
        text(
            _join(["Zeit", *_PICO], ";") + "(ms);(A);(A);(mA);(V);(V);(V)\n\n",
            lambda index, time_s: f"{time_s * 1e3 - 20:.8f}",
            separator=";",
            gain=[1, 1, 1000, 1, 1, 1],
        ),
        names=tuple(_PICO),
    ),
    Style("hioki.csv", text(_HIOKI, number="{:+.6E}", end=",0,")),
    Style("packed.csv.gz", _gzipped),
]
BINARY = [
    Style("1991.cfg", comtrade("ASCII", "1991")),
    Style("1999-ascii.cfg", comtrade("ASCII", secondary=True)),
    Style("1999-binary.cfg", comtrade("BINARY")),
    Style("1999-stamps.cfg", comtrade("BINARY", stamps_only=True)),
    Style("2013-binary32.cfg", comtrade("BINARY32", "2013", secondary=True)),
    Style("2013-float.cff", comtrade("FLOAT32", "2013", single=True)),
    Style("2013-ascii.cff", comtrade("ASCII", "2013", single=True)),
    Style("relay.zip", _zipped_comtrade),
    Style("bench.tdms", _tdms),
    Style("vehicle.mf4", _mdf("4.10")),
    Style("packed.mf4", _mdf("4.10", compression=2)),
    Style("vehicle.mdf", _mdf("3.30")),
    Style("v4.mat", _matlab(lambda signals: {**signals.named, "Tinterval": 1 / signals.rate_hz}, format="4")),
    Style("v5.mat", _matlab(lambda signals: {"test": {"run": {"t": signals.time_s, **signals.named}, "who": "me"}})),
    Style(
        "v7.mat",
        _matlab(
            lambda signals: {"Iabc": signals.values[:3].T, "Vabc": signals.values[3:].T, "Fs": signals.rate_hz},
            do_compression=True,
        ),
    ),
    Style("v73.mat", _matlab_hdf),
    Style("sound.wav", _wav, names=tuple("123456"), options={"scale": "i=0.001,v=0.02"}),
    Style("book.xlsx", _workbook),
    Style("frame.parquet", _parquet),
    Style("dated.parquet", _dated_parquet),
    Style("matrix.npy", lambda signals, path: np.save(path, signals.values.T), names=tuple("123456"), needs_rate=True),
    Style("arrays.npz", lambda signals, path: np.savez(path, **signals.named, fs=signals.rate_hz)),
]
STYLES = {style.filename: style for style in TEXT + BINARY}
