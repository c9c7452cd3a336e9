"""Files with a bare list of tags or spans for each sentence, which become records of one field."""

import json
import re

from unconfuse.files.formats.conll import TAG
from unconfuse.files.formats.source import RawFile, Reader

_JSON_LISTS = re.compile(rb'\[\s*["\[\]\d-]')


def _is_tag_lists(source: RawFile) -> bool:
    """JSON lists, or lines of nothing but tags that are not the columns of a CoNLL file."""
    if not (source.wanted.options.get("spans") and source.is_text):
        return False
    if _JSON_LISTS.match(source.text_head):
        return True
    lines = [line.split() for line in source.text_head.decode(errors="replace").splitlines()]
    # The last of the first lines may be cut short.
    lines = lines[:-1] or lines
    if not all(re.fullmatch(TAG, field) for fields in lines for field in fields):
        return False
    widths = set(map(len, lines))
    return len(widths - {0}) > 1 or min(widths, default=0) > 2


def _as_records(source: RawFile) -> RawFile:
    with open(source.text_path, encoding="utf-8-sig") as file:
        lines = [line for line in file if line.strip()]
    if not _JSON_LISTS.match(source.text_head):
        sentences = [line.split() for line in lines]
    elif all(line.startswith("[") and line.rstrip().endswith("]") for line in lines) and (
        len(lines) > 1 or source.has_ending("jsonl", "ndjson")
    ):
        sentences = list(map(json.loads, lines))
    else:
        sentences = json.loads("".join(lines))
    copy = source.engine.scratch_file()
    with open(copy, "w", encoding="utf-8") as file:
        file.writelines(json.dumps({"tags": one}) + "\n" for one in sentences)

    return RawFile(source.engine, source.name, copy, source.wanted._replace(encoding=None))


TAG_LISTS = Reader("", (), _is_tag_lists, _as_records)
