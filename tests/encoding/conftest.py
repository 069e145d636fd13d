import json

import pytest
import torch

LETTERS = "abcdefghijklmnopqrstuvwxyz.?"
POSITIONS = 42


@pytest.fixture(scope="session")
def tiny_xlmr(tmp_path_factory):
    """The folder of a random XLM-R whose pieces are letters, and the model itself."""
    transformers = pytest.importorskip("transformers", reason="it is the oracle")
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁", "▁the", *LETTERS, *(f"▁{c}" for c in LETTERS)]
    config = transformers.XLMRobertaConfig(
        vocab_size=len(pieces),
        hidden_size=64,
        intermediate_size=128,
        num_hidden_layers=3,
        num_attention_heads=4,
        max_position_embeddings=POSITIONS,
        initializer_range=0.1,
    )
    torch.manual_seed(0)
    model = transformers.XLMRobertaForMaskedLM(config).eval()
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            if "LayerNorm.weight" in name:
                parameter.fill_(0.5)
            elif "bias" in name:
                parameter.normal_(std=0.05)
            if "LayerNorm.bias" in name:
                parameter[7] = 4  # As in the real one, a channel dwarfs the rest.
    model.save_pretrained(folder := tmp_path_factory.mktemp("xlmr"))
    vocabulary = {"vocab": [[piece, -3.0] for piece in pieces], "unk_id": 3}
    (folder / "tokenizer.json").write_text(json.dumps({"model": vocabulary}))
    return str(folder), model.roberta
