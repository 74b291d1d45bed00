"""From words to vectors: the tokens, the encoder and the cache."""

import shutil
import sys
from pathlib import Path

import pytest
import torch

from relattice.data.fewrel.sentences import Sentence
from relattice.data.fewrel.tokens import MOST_WORDS, tokenize
from relattice.experiments.fewrel.encodings import FrozenEncoder
from relattice.models.sentence_encoder import SentenceEncoder, load_transformer
from relattice.pretrained import load_tokenizer

# Blank words occur in FewRel's own files.
LONG = Sentence(("the", " ", "Noun1s", "noun2", "of", "", "noun3", "."), head=(6,), tail=(2, 3))
SHORT = Sentence(("noun4", "[MASK]"), head=(0,), tail=(1,))


def spelled(sentence, folder, wording):
    tokenizer = load_tokenizer(folder)
    ids, real, spans = (part[0] for part in tokenize([sentence, LONG], tokenizer, wording))
    return [" ".join(tokenizer.convert_ids_to_tokens(ids[at].tolist())) for at in (real, *spans)]


def test_each_wording_marks_its_spans(tiny_bert):
    head, tail = "noun3", "noun1 ##s noun2"
    text = f"[CLS] the {tail} of {head} . [SEP]"
    assert spelled(LONG, tiny_bert, "plain") == [text, head, tail]
    prompted = f"{text} {head} [MASK] {tail} . [SEP]"
    assert spelled(LONG, tiny_bert, "prompt") == [prompted, head, tail, "[MASK]"]
    assert spelled(LONG, tiny_bert, "marked")[0] == f"[CLS] the # {tail} # of @ {head} @ . [SEP]"


def test_a_mask_in_the_text_is_not_the_prompts(tiny_bert):
    spans = tokenize([SHORT], load_tokenizer(tiny_bert), "prompt").spans[0]
    assert spans.nonzero()[1].tolist() == [1, 2, 5]


def test_a_long_sentence_keeps_both_entities(tiny_bert):
    sentence = Sentence(("noun1", *["of"] * 900, "noun2"), head=(0,), tail=(901,))
    text, *entities = spelled(sentence, tiny_bert, "plain")
    assert (len(text.split()), entities) == (MOST_WORDS + 2, ["noun1", "noun2"])


def encoded(folder, sentences=(LONG, SHORT, LONG), wording="plain", layers=2, shift=0):
    transformer = load_transformer(folder)
    next(transformer.parameters()).data[:, 0] += shift
    tokens = tokenize(sentences, load_tokenizer(folder), wording)
    return FrozenEncoder(SentenceEncoder(transformer, layers))(tokens)


def test_vectors_are_those_of_each_sentence_alone(tiny_bert):
    transformer, tokenizer = load_transformer(tiny_bert), load_tokenizer(tiny_bert)

    def alone(sentence, head, tail):
        ids = tokenizer(" ".join(sentence.words), return_tensors="pt")
        _, middle, last = (
            x[0] for x in transformer(**ids, output_hidden_states=True).hidden_states
        )
        return torch.cat([last[0], *((middle + last)[span].mean(0) / 2 for span in (head, tail))])

    long, short = alone(LONG, [6], [2, 3, 4]), alone(SHORT, [1], [2])
    torch.testing.assert_close(encoded(tiny_bert), torch.stack([long, short, long]))


def test_the_cache_answers_a_second_call(tiny_bert, monkeypatch):
    first = encoded(tiny_bert)
    monkeypatch.delattr(SentenceEncoder, "forward")
    assert torch.equal(encoded(tiny_bert), first)


@pytest.mark.parametrize(
    "change",
    [
        {"sentences": (LONG, Sentence(SHORT.words, SHORT.tail, SHORT.head), LONG)},
        {"wording": "marked"},
        {"layers": 1},
        {"shift": 1},
    ],
)
def test_the_cache_does_not_answer_another_question(tiny_bert, change):
    assert not torch.equal(encoded(tiny_bert), encoded(tiny_bert, **change))


def test_a_damaged_cache_file_is_made_again(tiny_bert, cache):
    first = encoded(tiny_bert)
    (path,) = cache.glob("encodings/*")
    path.write_bytes(path.read_bytes()[:-9])
    assert torch.equal(encoded(tiny_bert), first)


def test_pickled_weights_are_refused(tiny_bert, tmp_path):
    shutil.copy(Path(tiny_bert, "config.json"), tmp_path)
    torch.save(load_transformer(tiny_bert).state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(OSError, match="safetensors"):
        load_transformer(str(tmp_path))


def test_a_half_copied_folder_is_refused(tiny_bert, tmp_path):
    shutil.copy(Path(tiny_bert, "config.json"), tmp_path)
    weights = Path(tiny_bert, "model.safetensors")
    (tmp_path / weights.name).write_bytes(weights.read_bytes()[:-9])
    with pytest.raises(ValueError, match="weights are damaged"):
        load_transformer(str(tmp_path))
    with pytest.raises(ValueError, match="tokenizer's files"):
        load_tokenizer(str(tmp_path))


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(ValueError, match=r'pip install "\.\[text\]"'):
        load_tokenizer("any")
