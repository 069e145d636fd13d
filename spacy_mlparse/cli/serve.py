import gc
import sys
from typing import Annotated

import typer

from ..data.parsing import collect_garbage_seldom
from ..pretrained.tools import load_with_tools
from ..runtime.devices import use_gpu
from ..semantic.pipe import set_threshold
from .options import Code, GpuId, Lang, Model, SchemaFile, Threshold, import_code, needs_extra

# A short request waits this long for the GIL after each call into torch, if a long one is running.
SWITCH_SECONDS = 0.0005


def serve(
    model: Model = None,
    schema: SchemaFile = None,
    lang: Lang = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    max_bytes: Annotated[int, typer.Option(min=1, help="A larger body gets 413.")] = 1_000_000,
    max_waiting: Annotated[
        int, typer.Option(min=1, help="With this many requests waiting, the next gets 503.")
    ] = 256,
    threshold: Threshold = None,
    code: Code = None,
    gpu_id: GpuId = -1,
) -> None:
    """Serve a pipeline: JSON at /parse, OpenAI's protocol at /v1, and a page at /."""
    with needs_extra("serve"):
        import uvicorn

        from ..serving.app import make_app
    import_code(code)
    use_gpu(gpu_id)
    set_threshold(nlp := load_with_tools(lang or None, model, schema), threshold)
    app = make_app(nlp, most_bytes=max_bytes, most_waiting=max_waiting)
    gc.freeze()  # Otherwise each full collection walks the pipeline, and stalls a batch.
    collect_garbage_seldom()
    sys.setswitchinterval(SWITCH_SECONDS)
    uvicorn.run(app, host=host, port=port, access_log=False)
