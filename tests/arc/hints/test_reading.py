import numpy as np
import pytest
import torch

from relattice import arc
from relattice.arc.hints.cues import Cue
from relattice.arc.hints.encoder import T5_SMALL, Encoded, TextEncoder
from relattice.arc.hints.head import SHIPPED, HintHead
from relattice.training.checkpoints import Checkpoint

WORDS = ["<pad>", "<unk>", "turn", "it", "left", "right"]


@pytest.fixture(scope="module")
def tiny_t5(tmp_path_factory):
    """The folder of a random one-layer T5 encoder."""
    transformers, folder = pytest.importorskip("transformers"), tmp_path_factory.mktemp("t5")
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    fast = transformers.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="<pad>")
    fast.save_pretrained(folder)
    sizes = {"d_model": 16, "d_kv": 4, "d_ff": 16, "num_layers": 1, "num_heads": 2}
    config = transformers.T5Config(vocab_size=len(WORDS), **sizes)
    transformers.T5EncoderModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def real_t5():
    pytest.importorskip("transformers")
    try:
        arc.read_hint("anything")
    except OSError:
        pytest.skip(f"needs {T5_SMALL}")


def test_a_text_is_encoded_alike_alone_in_a_batch_and_however_it_is_typed(tiny_t5):
    encode = TextEncoder.load(tiny_t5)
    batch = encode(["turn it left it right", "  Turn  LEFT.", "it " * 2000])
    assert batch.lengths.tolist() == [5, 2, 512]
    torch.testing.assert_close(batch.texts()[1], encode(["turn left"]).states)


def test_loading_draws_no_progress_bar(tiny_t5, capfd):
    TextEncoder.load(tiny_t5)
    assert capfd.readouterr().err == ""


def test_the_head_reads_each_text_by_itself_and_survives_saving(tmp_path):
    head, texts = HintHead(torch.randn(8)), [torch.randn(length, 8) for length in (3, 1, 5)]
    head.save(tmp_path / "head")
    together = HintHead.load(tmp_path / "head").read(Encoded.of(texts))
    for text, hint in zip(texts, together, strict=True):
        expected = head.cues(head.features(text - head.centre).amax(0).relu()).sigmoid()
        torch.testing.assert_close(torch.tensor(hint.chances), expected)
        assert hint.tokens == len(text)


def test_a_head_for_other_cues_is_refused(tmp_path):
    Checkpoint(HintHead(torch.zeros(8)).state_dict(), {"cues": ["UP"]}).save(tmp_path / "head")
    with pytest.raises(ValueError, match="not a hint head"):
        HintHead.load(tmp_path / "head")


def test_the_shipped_head_is_small_and_credits_larc():
    assert SHIPPED.stat().st_size < 500_000
    assert "CC BY 4.0" in Checkpoint.load(SHIPPED).note["credit"]
    assert HintHead.load().cues.out_features == len(Cue)


@pytest.mark.parametrize("hint", ["", "  ", "...", 3, ["mirror it"]])
def test_a_hint_without_words_is_refused(hint):
    with pytest.raises(ValueError, match="hint: expected some words"):
        arc.fit([([[1]], [[1]])], hint=hint)


def test_another_encoder_or_an_empty_folder_is_named(tiny_t5, tmp_path):
    with pytest.raises(ValueError, match="512 wide, received a width of 16"):
        arc.read_hint("turn it", tiny_t5)
    with pytest.raises(OSError, match=tmp_path.name):
        arc.read_hint("turn it", str(tmp_path))


@pytest.mark.parametrize(
    ("text", "cues"),
    [
        ("mirror it left to right", "mirror, left-right"),
        ("flip horizontally", "mirror, left-right"),
        ("Reflect it about the vertical axis.", "mirror, left-right"),
        ("mirror it top to bottom", "mirror, top-bottom"),
        ("flip vertically", "mirror, top-bottom"),
        ("Reflect it about the horizontal axis.", "mirror, top-bottom"),
        ("rotate it clockwise", "rotate, clockwise"),
        ("Rotate the picture 90 degrees to the right.", "rotate, clockwise"),
        ("rotate it anticlockwise", "rotate, anticlockwise"),
        ("one counter-clockwise quarter turn", "rotate, anticlockwise"),
        ("move it left", "move, left"),
        ("move it down", "move, down"),
        ("banana", "nothing that the solver knows"),
    ],
)
def test_the_shipped_head_reads_sentences(real_t5, text, cues):
    assert str(arc.read_hint(text)) == cues


def test_a_sentence_settles_a_task(real_t5):
    pairs, test = [([[1, 2], [2, 1]], [[2, 1], [1, 2]])], np.arange(6).reshape(2, 3)
    ((first, *_),) = arc.solve(pairs, [test], hint="mirror it left to right")
    assert first.grid.tolist() == np.fliplr(test).tolist()
