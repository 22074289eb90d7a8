"""What a harness needs of weft check and weft compare."""

import json
import os
from pathlib import Path
from xml.etree import ElementTree

from harness import (
    ASSEMBLY,
    BINARY,
    INPUTS,
    KERNEL,
    SHADOW,
    CommandTest,
    log_case,
    main,
    needs_posix,
)

BROKEN = ASSEMBLY.replace("%place %value", "%place %77")
# "../", controls, quotes, markup, a line separator and bytes that are no UTF-8.
ODD_NAME = b'../\x1b[2J\x01\\"<&]]>\xe2\x80\xa8\xff\xc3\xa9'
ODD_TEXT = '../\\x1b[2J\\x01"<&]]>\\xe2\\x80\\xa8\\xffé'
ODD = ASSEMBLY.encode().replace(b'"main"', b'"' + ODD_NAME + b'"').replace(b"a<b>", ODD_NAME)


class Batch(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("d/LICENSE", "MIT")
        self.write("d/a.spv", BINARY)
        self.write("d/b/data.bin", bytes(range(256)))
        self.write("d/b/lost.spv", "")
        self.write("d/c.qpa", "".join(log_case(f"case{i}", ASSEMBLY) for i in range(40)))
        self.write("d/d", BROKEN)
        self.write("d/e", BROKEN.replace("%77", "%78"))
        self.write("d/f", KERNEL)

    def test_walk_and_summary(self) -> None:
        os.symlink("..", "d/b/loop")
        os.mkfifo("d/pipe")
        self.write("d/.git/a.spv", "")
        text = self.output("check", "d", status=1)
        self.assertIn("45 checked: 41 ok, 3 malformed, 1 unsupported; 2 files without", text)
        self.assertRegex(text, r"By cause:\n +2  malformed: OpStore: .*\bN\b.*\n +first: d/d")
        self.assertIn("d/b/lost.spv: malformed: the file is empty", text)
        self.assertNotIn("d/e", self.output("check", "d", "-q", status=1))

    def test_a_named_file_is_always_judged(self) -> None:
        rows = self.check("d/LICENSE", "nowhere", "d/a.spv", status=1)
        self.assert_rows(
            rows, "file status", ["d/LICENSE malformed", "nowhere unreadable", "d/a.spv ok"]
        )
        self.assertIn("No such file", rows[1]["message"])

    def test_an_empty_folder_is_a_mistake(self) -> None:
        os.mkdir("empty")
        self.assertIn("no file under 'empty'", self.error("check", "empty", status=2))

    def test_a_run_that_checks_nothing_fails(self) -> None:
        self.write("notes/LICENSE", "MIT")
        self.write("list", "# none yet\n")
        self.write("r", "earlier")
        for command in ("check", "verify"):
            for paths in (["notes"], ["--list", "list"], ["notes", "--shard", "1/2"]):
                message = self.error(command, *paths, "--report", "r", status=2)
                self.assertIn(f"no shader to {command}", message)
        self.assertEqual(Path("r").read_text(), "earlier")

    def test_a_shard_may_be_empty_only_if_another_is_not(self) -> None:
        self.assertEqual(self.check("d/a.spv", "--shard", "2/2"), [])
        self.assertEqual(self.check("d/a.spv", "--shard", "2/2", "--entry", "main"), [])
        for shard in ("1/2", "2/2"):
            message = self.error("check", "d/a.spv", "--shard", shard, "--entry", "other")
            self.assertIn("nothing fits", message)

    def test_row(self) -> None:
        row = {"file": "d/a.spv", "shader": "", "entry": "main", "stage": "compute", "status": "ok"}
        # The member's deref and the store.
        row_end = {"message": "", "instructions": 2, "textures": 0, "version": 1}
        counts = dict.fromkeys(("alu", "loads", "branches", "loops", "scratch", "pressure"), 0)
        self.assertEqual(self.check("d/a.spv"), [row | counts | row_end])
        self.assert_rows(self.check(SHADOW, "--round-trip", "--check-spirv"), "textures", ["1"])

    def test_order_does_not_depend_on_threads(self) -> None:
        reports = [self.check("d", "d/c.qpa", "-j", jobs, status=1) for jobs in ("1", "2", "9")]
        self.assertEqual(reports, [reports[0]] * 3)
        self.assertEqual(
            [row["shader"] for row in reports[0][2:42]], [f"case{i}" for i in range(40)]
        )

    def test_threads_find_every_file_of_a_wide_tree(self) -> None:
        paths = sorted(f"wide/{i}/{below}a.spv" for i in range(70) for below in ("", "deeper/"))
        for path in paths:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.link("d/a.spv", path)
        for jobs in ("1", "4"):
            self.assert_rows(self.check("wide", "-j", jobs), "file", paths)

    def test_shards_split_the_run(self) -> None:
        paths = ("d/a.spv", "d/c.qpa", INPUTS / "pipelines.amber")
        shards = [self.check(*paths, "--shard", f"{i}/3") for i in range(4)]
        self.assertCountEqual(shards[1] + shards[2] + shards[3], self.check(*paths))
        self.assertEqual(shards[0], shards[3])
        self.assertGreater(min(map(len, shards)), 12)

    def test_choosing(self) -> None:
        self.assert_rows(self.check("d/c.qpa", "--shader", "case7"), "shader", ["case7"])
        self.assertIn("nothing fits", self.error("check", "d/a.spv", "--entry", "other"))

    def test_lists(self) -> None:
        table = self.write("d/list", "path\ttier\tspirv\nd\tbad\t-\na.spv\tgood\t\ng\tgood\t1.3\n")
        self.write("d/g", ASSEMBLY)
        rows = self.check("--list", table, "--tier", "good", "-o", "out")
        self.assert_rows(rows, "file", ["d/a.spv", "d/g"])
        self.assertIn("spirv_version=0x10300", Path(rows[1]["output"]).read_text())
        self.assertIn("'god'", self.error("check", "--list", table, "--tier", "god", status=2))
        self.assertIn("2 checked", self.output("check", "--list", "-", input=b"d/g\r\n\r\nd/a.spv"))

    def test_junit(self) -> None:
        self.write("known", '{"file": "d/f", "status": "unsupported"}')
        self.weft("check", "d", "--junit", "x", "--expect", "known", status=1)
        (suite,) = ElementTree.parse("x").getroot()
        self.assertEqual(
            [suite.get(key) for key in ("tests", "failures", "skipped")], ["45", "3", "1"]
        )
        self.assertEqual([len(suite), len(suite.findall("*/failure"))], [45, 3])
        self.assertEqual(
            (suite[2].get("classname"), suite[2].get("name")), ("d/c.qpa", "case0 main (compute)")
        )
        self.assertRegex(suite[42][0].attrib["message"], r"OpStore: .*\n +26 \| OpStore")

    def test_only_changes_fail_with_expectations(self) -> None:
        self.weft("check", "d", "--report", "known", status=1)
        self.write("known", ("# why\n\n" + Path("known").read_text()).encode("utf-16"))
        self.assertIn("4 refused as expected", self.output("check", "./d/", "--expect", "known"))
        for name, content, said in (
            ("d/d", ASSEMBLY, "d/d: main (compute): ok: no longer refused"),
            ("d/d", KERNEL, "d/d: unsupported"),
            ("d/a.spv", BROKEN, "d/a.spv: main (compute): malformed"),
        ):
            self.assertIn(
                said, self.output("check", self.write(name, content), "--expect", "known", status=1)
            )

    def test_bad_expectations(self) -> None:
        for row, said in {
            "d/f": "one JSON object",
            '{"file": 1, "status": "ok"}': "string",
            '{"file": "a"}': "status",
            '{"file": "a", "status": "limt"}': '"limit"',
            '{"file": "a", "status": "ok", "version": 2}': "version 2",
            '{"file": "a", "status": "ok", "textures": 1e39}': "textures: expected a whole number",
        }.items():
            message = self.error("check", "d", "--expect", self.write("known", "\n" + row))
            self.assertRegex(message, f"known: line 2: .*{said}")

    @needs_posix
    def test_names_stay_text(self) -> None:
        name = self.write("a\n\udcfe", ODD)
        (row,) = self.check(name, "--junit", "x")
        self.assertEqual((row["file"], row["entry"]), ("a\n\\xfe", ODD_TEXT))
        self.assertEqual(
            ElementTree.parse("x").getroot()[0][0].get("name"), ODD_TEXT + " (compute)"
        )
        self.write(name, ODD.replace(b"%place %value", b"%place %77"))
        self.assertIn(
            f"a\\x0a\\xfe: {ODD_TEXT}", self.output("check", name, "--report", "r", status=1)
        )
        self.weft("check", name, "--expect", "r")
        for form in ("ir", "json", "dot"):
            text = self.translate(ODD, "--emit", form)
            self.assertTrue(text.replace("\n", "").isprintable(), text)

    def test_output_stays_in_its_folder(self) -> None:
        long_names = log_case("../../x/" * 99 + "1", ASSEMBLY) + log_case(
            "../../x/" * 99 + "2", ASSEMBLY
        )
        paths = (
            self.write("odd", ODD),
            self.write("log", long_names),
            "d/a.spv",
            self.write("e/a.spv", BINARY),
        )
        rows = self.check(*paths, "-o", "out/spv", "--emit", "spirv")
        self.assertCountEqual([Path(row["output"]) for row in rows], Path("out/spv").iterdir())
        self.assertEqual(len(self.check("out", "--validate")), 5)
        os.remove(rows[0]["output"])
        os.symlink("../../d/LICENSE", rows[0]["output"])
        self.check(*paths, "-o", "out/spv", "--emit", "spirv")
        self.assertEqual(Path("d/LICENSE").read_text(), "MIT")

    def test_compare(self) -> None:
        def report(name: str, rows: dict[str, tuple[str, int]]) -> str:
            lines = (
                json.dumps(
                    {
                        "file": file,
                        "status": status,
                        "message": "why",
                        "instructions": count,
                        "textures": 1,
                    }
                )
                for file, (status, count) in rows.items()
            )
            return self.write(name, "\n".join(lines))

        before = report("1", {"a": ("ok", 10), "b": ("ok", 10), "c": ("ok", 5), "d": ("ok", 1)})
        after = report("2", {"b": ("ok", 15), "a": ("ok", 10), "c": ("limit", 0), "e": ("ok", 1)})
        self.assertEqual(
            self.output("compare", before, after, status=1).splitlines(),
            [
                "b: instructions 10 -> 15 (+50.0%)",
                "c: ok -> limit (why)",
                "e: added, ok",
                "d: removed, was ok",
                "1 the same, 1 with another status, 1 with other counts, 1 added, 1 removed",
                "Where both are ok:",
                "  instructions 20 -> 25 (+25.0%), 0 helped, 1 hurt",
                "  textures 2 -> 2, 0 helped, 0 hurt",
            ],
        )

    def test_compare_totals_each_count(self) -> None:
        row = self.check("d/a.spv")[0]

        def report(name: str, *alu: int) -> str:
            rows = (row | {"file": str(i), "alu": count} for i, count in enumerate(alu))
            return self.write(name, "\n".join(map(json.dumps, rows)))

        text = self.output("compare", report("1", 10, 20, 70), report("2", 5, 10, 75))
        self.assertIn("  alu 100 -> 90 (-10.0%), 2 helped, 1 hurt\n", text)
        self.assertIn("  pressure 0 -> 0, 0 helped, 0 hurt\n", text)

    def test_compare_fails_when_less_was_done(self) -> None:
        def report(name: str, rows: str) -> str:
            keys = ("file", "entry", "status")
            lines = (dict(zip(keys, row.split(":"), strict=True)) for row in rows.split())
            return self.write(name, "\n".join(map(json.dumps, lines)))

        for before, after, status in (
            ("a:main:ok", "a:main:skipped", 1),
            ("a:main:ok b:main:ok", "a:main:ok", 1),
            ("a:main:ok a:other:limit", "a:main:ok", 1),
            ("a:main:ok b::malformed", "a:main:ok", 1),
            ("a:main:ok", "", 1),
            ("", "a:main:ok", 1),
            ("", "", 1),
            ("a::malformed", "a:main:ok", 0),
            ("a:main:skipped b:main:limit", "a:main:ok b:main:ok c:main:skipped", 0),
        ):
            with self.subTest(before=before, after=after):
                self.weft("compare", report("1", before), report("2", after), status=status)


if __name__ == "__main__":
    main()
