"""Each private or undocumented part of a library that we rely on still works as we assume."""

import ntpath
import os
import re
import runpy
import socket
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
import torch
from spacy.pipeline.tok2vec import Tok2VecListener
from thinc import compat
from thinc.api import Adam, Linear, Model, PyTorchWrapper
from unicode_rbnf import RbnfEngine
from unicode_rbnf import engine as rbnf

from spacy_mlparse import MLParseError
from spacy_mlparse.cli.options import import_code
from spacy_mlparse.cli.train import parse_config_overrides
from spacy_mlparse.lemmatization.edits import Edits
from spacy_mlparse.nn.precision import has_native_bfloat16
from spacy_mlparse.pipeline.encoders import (
    adapt_transformers,
    is_listener,
    refuse_code,
    torch_modules,
)
from spacy_mlparse.pipeline.shim import wrap_network

NO_RAY = "the `ray` extra is not installed"


def test_spacy_parses_overrides_and_its_environment_variable_wins(monkeypatch):
    monkeypatch.setenv("SPACY_CONFIG_OVERRIDES", "--a.b=2 --a.c 'x y'")
    overrides = parse_config_overrides(["--a.b", "1", "--a.d-e=[1, null]", "--a.flag"])
    assert overrides == {"a.b": 2, "a.c": "x y", "a.d_e": [1, None], "a.flag": True}


def test_code_is_run_and_its_failure_is_reported(write, capsys):
    import_code(None)
    with pytest.raises(SystemExit, match="1"):
        import_code(write("code.py", "raise ValueError('broken')"))
    assert re.search(r"(?s)Couldn't load Python code.*broken", capsys.readouterr().out)


def test_thinc_shims_hold_their_modules():
    module = torch.nn.Linear(1, 1)
    wrapper, ours = (
        PyTorchWrapper(module),
        wrap_network("test", SimpleNamespace(build=lambda inventory: module)),
    )
    assert list(torch_modules(wrapper)) == [(wrapper.shims[0], module)]
    assert list(torch_modules(ours)) == []
    ours.shims[0].build({"languages": []})
    assert list(torch_modules(ours)) == [(ours.shims[0], module)]


def test_thinc_keeps_flat_moments_and_step_counts_by_key():
    optimizer, key = Adam(), (1, "W")
    optimizer(key, np.ones((2, 3), "f"), np.ones((2, 3), "f"))
    assert optimizer.mom1[key].shape == optimizer.mom2[key].shape == (6,)
    assert optimizer.nr_update[key] == 1 and key in optimizer.averages


def test_thinc_says_whether_cupy_has_a_gpu():
    assert isinstance(compat.has_cupy_gpu, bool)


def test_a_listener_is_known_by_its_name():
    assert is_listener(Tok2VecListener("*", 1)) and not is_listener(Linear())


def test_a_transformer_is_adapted_only_once():
    class Encoder(Model):
        transformer = mock.Mock(
            spec=["get_input_embeddings", "register_forward_hook", "register_forward_pre_hook"]
        )

    encoder = Encoder("encoder", None)
    adapt_transformers(encoder)
    adapt_transformers(encoder)
    Encoder.transformer.register_forward_hook.assert_called_once()


@pytest.mark.parametrize("setting", ["tokenizer_config", "transformer_config"])
def test_spacy_transformers_saves_its_settings_where_we_check_them(setting):
    pytest.importorskip("spacy_transformers", reason="the `transformers` extra is not installed")
    from spacy_transformers.layers import TransformerListener, TransformerModel

    assert is_listener(TransformerListener("*"))
    refuse_code(TransformerModel("unused", None).to_bytes())
    unsafe = TransformerModel("unused", None, **{setting: {"trust_remote_code": True}})
    with pytest.raises(MLParseError, match="carries code"):
        refuse_code(unsafe.to_bytes())


@pytest.fixture
def local_ray(monkeypatch, tmp_path):
    """Make the settings of a local instance, but start none, and block Ray's network probes."""
    ray = pytest.importorskip("ray", reason=NO_RAY)
    from ray._common.usage import usage_lib
    from ray._private import ray_constants, services

    from spacy_mlparse.distributed import cluster

    def forbidden(*_, **__):
        pytest.fail("Ray would have used the network.")

    monkeypatch.setattr(ray, "init", mock.Mock())
    monkeypatch.setattr(services, "node_ip_address_from_perspective", forbidden)
    monkeypatch.setattr(usage_lib, "get_cloud_from_metadata_requests", forbidden)
    monkeypatch.setattr(socket.socket, "connect", forbidden)
    monkeypatch.setattr(ray_constants, "ENABLE_RAY_CLUSTER", True)
    with mock.patch.dict(os.environ):
        cluster._start_local(tmp_path)
        yield ray


def test_a_local_ray_takes_the_loopback_address(local_ray):
    from ray._private import ray_constants

    assert local_ray.util.get_node_ip_address() in ("127.0.0.1", "::1")
    # A child process reads the switch from the environment.
    assert runpy.run_path(ray_constants.__file__)["ENABLE_RAY_CLUSTER"] is False


def test_a_local_ray_asks_no_metadata_server(local_ray):
    from ray._common.usage import usage_lib

    path = "~/ray_bootstrap_config.yaml"
    caller = Path(local_ray.__file__).parent / "dashboard/modules/usage_stats"
    assert f'expanduser("{path}")' in (caller / "usage_stats_head.py").read_text()
    assert usage_lib.get_cluster_config_to_report(os.path.expanduser(path)).cloud_provider is None
    assert ntpath.expanduser(path) == os.path.expanduser(path)  # As Windows would find it.
    assert not usage_lib.usage_stats_enabled()


def test_ray_converts_numpy_and_pandas_batches_to_arrow():
    pytest.importorskip("ray", reason=NO_RAY)
    import pandas as pd

    from spacy_mlparse.distributed.parser import _as_table

    columns = {"text": np.array(["a", "b"]), "translations": np.array([{"es": "c"}, None])}
    rows = [{"text": "a", "translations": {"es": "c"}}, {"text": "b", "translations": None}]
    for batch in (columns, pd.DataFrame(columns)):
        assert _as_table(batch).to_pylist() == rows


def test_spacys_edit_trees_still_learn_and_describe_an_edit():
    edits = Edits([["VERB", "gesagt", "sagen"]])
    # Stored weights depend on the hash of the tree's description.
    assert edits.candidates("gefragt", "VERB")[1] == ("fragen", 119211415, 0, "fragen")


def test_unicode_rbnf_still_shows_the_parts_of_its_rules():
    rules = RbnfEngine.for_language("en").rulesets
    cardinal = rules["spellout-cardinal"]
    assert not cardinal.is_private and rules["and"].is_private
    hundred = cardinal.numeric_rules[100]
    quotient, text, remainder = (part for part in hundred.parts if getattr(part, "text", 1))
    assert (hundred.radix, type(text), text.text) == (10, rbnf.TextRulePart, " hundred")
    assert [
        (part.type.value, part.is_optional, part.text_before, part.text_after, part.ruleset_name)
        for part in (quotient, remainder)
    ] == [("quotient", False, "", "", None), ("remainder", True, " ", "", None)]
    (replaced,) = rules["spellout-numbering"].numeric_rules[0].parts
    assert (type(replaced), replaced.ruleset_name) == (rbnf.ReplaceRulePart, "spellout-cardinal")
    special = {kind.value: rule.parts for kind, rule in cardinal.special_rules.items()}
    assert special["negative_number"][0].text.strip() == "minus"
    assert special["improper_fraction"][1].text.strip() == "point"
    russian = RbnfEngine.for_language("ru").rulesets["spellout-cardinal-masculine"]
    (plural,) = (p for p in russian.numeric_rules[1000].parts if type(p) is rbnf.PluralFormatPart)
    assert "{тысячи}" in plural.function_name


def test_spacy_keeps_the_context_of_a_tuple_on_the_doc(bundle):
    ((doc, context),) = bundle.pipe([(bundle.make_doc("Hi there."), 7)], as_tuples=True)
    assert (doc.has_annotation("DEP"), context) == (True, 7)


def test_torch_tells_of_native_bfloat16_in_both_ways(monkeypatch):
    ask, cpu = has_native_bfloat16.__wrapped__, torch.device("cpu")
    public = ask(cpu)
    private = torch.cpu._is_avx512_bf16_supported()
    monkeypatch.setattr(torch, "cpu", mock.Mock(["_is_avx512_bf16_supported"]))
    torch.cpu._is_avx512_bf16_supported.return_value = not private
    assert public == private != ask(cpu)
