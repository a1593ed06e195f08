"""examples/finetune_lora.py, on files as people save them."""

import gzip
import sys

import finetune_lora
import pytest
import torch
from peft import PeftModel
from transformers import AutoModel, AutoTokenizer, GPT2Config, T5Config

import dnnb.torch

TEXT = "Grüße aus Köln.\nThe second line costs 5 €.\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_or_the_option_names_the_encoding(encoding, line_end, tmp_path):
    path, text = tmp_path / "text", TEXT.replace("\n", line_end)
    path.write_bytes(f"\ufeff{text}".encode(encoding))
    assert finetune_lora.read_text(path) == TEXT
    path.write_bytes(text.encode(encoding))
    assert finetune_lora.read_text(path, None if encoding == "utf-8" else encoding) == TEXT


def run(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["finetune_lora.py", *map(str, arguments)])
    try:
        finetune_lora.main()
    finally:
        dnnb.torch.disable()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "No such file"),
        (b"", "is empty"),
        (b"\xef\xbb\xbf", "is empty"),
        (b" \r\n", "only white space"),
        (b"Hello.", "too short: it has 2 tokens"),
        (TEXT.encode("cp1252"), "not utf-8, from byte 2: name its encoding"),
        ("Hello.".encode("utf-16-le"), "null characters.*utf-16-le"),
        (TEXT.encode("utf-16")[:-1], "not utf-16"),
        (b"%PDF-1.7\n", "a PDF"),
        (gzip.compress(b"Hello.", mtime=0), "gzipped"),
    ],
)
def test_a_file_that_cannot_be_learnt_is_refused_with_the_cause(data, message, tmp_path, monkeypatch):
    if data is not None:
        (tmp_path / "text").write_bytes(data)
    with pytest.raises(SystemExit, match=message):
        run(monkeypatch, tmp_path / "text", "--output", tmp_path / "adapter")
    assert not (tmp_path / "adapter").exists()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (GPT2Config(n_layer=1, n_embd=32, n_head=1, n_positions=40), "--length is 512, but .* takes at most 40 tokens"),
        (T5Config(num_layers=1, d_model=32, d_ff=32), "T5Config.*AutoModelForCausalLM.$"),
    ],
    ids=["short", "not causal"],
)
def test_a_model_that_cannot_learn_it_is_refused_with_the_cause(config, message, tmp_path, monkeypatch):
    (tmp_path / "text").write_text(3 * TEXT, encoding="utf-8")
    AutoModel.from_config(config).save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(finetune_lora.MODEL).save_pretrained(tmp_path)
    with pytest.raises(SystemExit, match=message):
        run(monkeypatch, tmp_path / "text", "--model", tmp_path, "--output", tmp_path / "adapter")


def test_each_pass_has_every_token():
    pieces = finetune_lora.sequences(torch.arange(25), 10)
    assert sorted(next(pieces).tolist() for _ in range(3)) == [[list(range(i, i + 10))] for i in (0, 10, 15)]


def test_the_saved_adapter_has_learnt_the_text(tmp_path, monkeypatch, capsys):
    text = TEXT + "A zebra of Ulm keeps nine brass kettles, and sells none of them before the thaw.\n"
    (tmp_path / "text").write_bytes(text.encode("utf-16"))
    run(monkeypatch, tmp_path / "text", "--output", tmp_path / "adapter", "--steps", 6)
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[2:-1]]
    assert [row[0] for row in rows] == [f"{step}/6" for step in range(1, 7)]
    model = PeftModel.from_pretrained(dnnb.torch.quantize(finetune_lora.load_model()), tmp_path / "adapter")
    tokens = finetune_lora.tokens_of(text)[None]
    assert model(input_ids=tokens, labels=tokens).loss < float(rows[-1][1]) < 0.7 * float(rows[0][1])
