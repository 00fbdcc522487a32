"""Each task as each library does it."""

import copy
import importlib
import io
import itertools
import warnings
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import torch

from settings import COMPILED, LIBTG, ONNXRUNTIME, PYTORCH, THREADS, TINYGRAD, TUNED, Settings
from tasks import LEARNING_RATE, Function, Gradients, Inference, OnnxModel, Task, Training
from timing import Side, as_array, as_tuple

# The first with an operator for GELU, so that ONNX Runtime need not recognise it.
EXPORT_OPSET = 20


def lazy_side(package: str, task: Task, device: str, **options: Any) -> Side:
    """For libtg or tinygrad, whose names are the same. `options` are the JIT's."""
    library = importlib.import_module(package)

    def copied(arrays: Sequence[Any]) -> list[Any]:
        return [library.Tensor(as_array(x), device=device).realize() for x in arrays]

    function: Function
    batches: Sequence[Sequence[Any]]
    match task:
        case Inference():
            # Not the whole task, for a JIT checks in each call all that its function can reach.
            ours, weights = task.ours, copied(task.weights)
            function, batches = lambda *xs: ours(*xs, *weights), [task.inputs]
        case Gradients():
            function, batches = partial(lazy_gradients, task), [[task.seed, *task.inputs]]
        case Training():
            parameters = copied([x.detach() for x in task.model.parameters()])
            function, batches = lazy_step(library, task.ours, parameters), task.batches
        case OnnxModel():
            function, batches = onnx_function(task), [list(task.inputs().values())]
            options["prune"] = True  # as `tg compile` does for an ONNX file

    jit, inputs = library.TinyJit(function, **options), itertools.cycle(map(copied, batches))
    if package == "libtg" and device == "CPU":  # where a JIT's call returns with its work done
        if len(batches) == 1:
            return Side(partial(jit, *next(inputs)))  # as PyTorch's side is called
        return Side(lambda: jit(*next(inputs)))
    realize, wait = library.Tensor.realize, library.Device[device].synchronize

    def call() -> Any:
        results = jit(*next(inputs))
        realize(*as_tuple(results))  # so that no work can hide outside the timing
        wait()
        return results

    return Side(call)


def lazy_gradients(task: Gradients, seed: Any, *inputs: Any) -> Any:
    result = task.ours(*inputs)
    return (result, *result.gradient(*(inputs[i] for i in task.floats), gradient=seed))


def lazy_step(library: Any, model: Function, parameters: list[Any]) -> Function:
    adam = library.nn.optim.Adam(parameters, LEARNING_RATE)

    def step(x: Any, labels: Any) -> Any:
        with library.Context(TRAINING=1):
            loss = model(x, *parameters).cross_entropy(labels)
            loss.backward()
            loss.realize(*adam.schedule_step())
            adam.zero_grad()
        return loss

    return step


def onnx_function(model: OnnxModel) -> Function:
    from libtg.nn.onnx import OnnxRunner

    runner, names = OnnxRunner(model.path), list(model.inputs())
    return lambda *inputs: tuple(runner(dict(zip(names, inputs, strict=True))).values())


class Weighted(torch.nn.Module):  # type: ignore[misc]
    """Holds the weights as parameters, which is how freezing and exporting know them."""

    def __init__(self, function: Function, weights: Sequence[torch.Tensor]) -> None:
        super().__init__()
        self.function = function
        self.weights = torch.nn.ParameterList(torch.nn.Parameter(x, False) for x in weights)

    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.function(*inputs, *self.weights)


def torch_side(task: Task, device: str, compiled: bool = False) -> Side:
    place = "cuda" if device.upper().startswith("CUDA") else "cpu"

    def moved(tensors: Sequence[torch.Tensor]) -> list[torch.Tensor]:
        return [x.to(place) for x in tensors]

    call: Callable[[], Any]
    match task:
        case Inference() if compiled:
            call = frozen(Weighted(task.theirs, moved(task.weights)), moved(task.inputs))
        case Inference():
            call = partial(task.theirs, *moved(task.inputs), *moved(task.weights))
        case Gradients():
            marked = [x.clone().requires_grad_(x.is_floating_point()) for x in moved(task.inputs)]
            call = partial(torch_gradients, task, task.seed.to(place), marked)
        case Training():
            model = copy.deepcopy(task.model).to(place)
            call = torch_step(model, [moved(batch) for batch in task.batches], compiled)
        case OnnxModel():
            raise NotImplementedError("PyTorch does not run ONNX files")

    def call_and_wait() -> Any:
        results = call()
        torch.cuda.synchronize()
        return results

    return Side(call if place == "cpu" else call_and_wait)


def frozen(module: torch.nn.Module, inputs: Sequence[torch.Tensor]) -> Callable[[], Any]:
    from torch._inductor import config

    torch.compiler.reset()  # else the rows would count as recompilations of one function
    call = partial(torch.compile(module.eval(), fullgraph=True, dynamic=False), *inputs)
    with config.patch(freezing=True):
        call()
    return call


def torch_gradients(task: Gradients, seed: torch.Tensor, inputs: list[torch.Tensor]) -> Any:
    with torch.enable_grad():
        result = task.theirs(*inputs)
    gradients = torch.autograd.grad(result, [inputs[i] for i in task.floats], seed)
    # PyTorch's gradient of a transpose or a sum is a view, and so not yet the work that libtg does.
    return (result.detach(), *(x.contiguous() for x in gradients))


def torch_step(
    model: torch.nn.Module, batches: Sequence[Sequence[torch.Tensor]], compiled: bool
) -> Callable[[], Any]:
    adam, data = torch.optim.Adam(model.parameters(), LEARNING_RATE), itertools.cycle(batches)

    def loss_of(x: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.cross_entropy(model(x), labels)

    forward, update = loss_of, adam.step
    if compiled:
        torch.compiler.reset()
        forward, update = (torch.compile(each, dynamic=False) for each in (forward, update))

    def step() -> torch.Tensor:
        with torch.enable_grad():
            loss = forward(*next(data))
        loss.backward()
        update()
        adam.zero_grad()
        return loss.detach()

    return step


@cache
def require_vector_code() -> None:
    """torch.compile falls back to scalar code without a word if it can't load its libraries."""
    from torch._inductor.utils import run_and_get_code

    _, sources = run_and_get_code(torch.compile(lambda x: x.exp() + 1), torch.rand(4096))
    if "at::vec::Vectorized" not in "".join(sources):
        raise RuntimeError("it emits scalar code: preload libsleef.so.3, as scripts/bench does")


def exported(task: Inference) -> tuple[bytes, dict[str, Any]]:
    feeds = {f"input{i}": x.numpy() for i, x in enumerate(task.inputs)}
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            Weighted(task.theirs, task.weights),
            tuple(task.inputs),
            file,
            input_names=list(feeds),
            opset_version=EXPORT_OPSET,
            dynamo=False,
        )
    return file.getvalue(), feeds


def onnxruntime_side(task: Inference | OnnxModel) -> Side:
    from fresh import open_session

    model, feeds = exported(task) if isinstance(task, Inference) else (task.path, task.inputs())
    return Side(partial(open_session(model).run, None, feeds))


def make_side(name: str, task: Task, settings: Settings) -> Side | None:
    """None if the library does not do such work."""
    if name in (LIBTG, TUNED):
        return lazy_side("libtg", task, settings.device, beam=settings.beam * (name == TUNED))
    if name == ONNXRUNTIME:
        return onnxruntime_side(task) if isinstance(task, Inference | OnnxModel) else None
    if name == TINYGRAD:
        return lazy_side("tinygrad", task, settings.device)
    if name == COMPILED:
        require_vector_code()
    return torch_side(task, settings.device, compiled=name != PYTORCH)


def prepare_pytorch() -> None:
    torch.set_num_threads(THREADS)
    torch.set_grad_enabled(False)
    # On a card PyTorch would otherwise round a convolution's operands to 10 bits.
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
