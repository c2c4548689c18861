"""A device that is not the CPU, for a machine that has no other.

Its tensors say that they are on `meta`, and keep their values in a CPU tensor. As on a GPU, they cannot be mixed
with CPU tensors, nor be read by numpy or by a compiled loop. It shows that data is put in the right place and that
the torch expressions are right, and nothing about CUDA itself.
"""

import torch
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map

DEVICE = torch.device("meta")
aten = torch.ops.aten
TAKE_CPU_INDICES = (aten.index.Tensor, aten.index_put_.default, aten.index_put.default, aten._index_put_impl_.default)


class Elsewhere(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl
    is_meta = False  # torch's Python code skips work on meta tensors.

    @staticmethod
    def __new__(cls, held):
        layout = {"strides": held.stride(), "storage_offset": held.storage_offset(), "dtype": held.dtype}
        tensor = torch.Tensor._make_wrapper_subclass(cls, held.shape, **layout, device=DEVICE)
        tensor.held = held
        return tensor

    def tolist(self):
        return self.held.tolist()

    def numpy(self, *, force=False):
        if not force:
            raise TypeError("can't convert a device's tensor to numpy")
        return self.held.numpy(force=True)

    def new_tensor(self, data):
        return torch.tensor(data, dtype=self.dtype).to(DEVICE)

    def __repr__(self):
        return f"Elsewhere({self.held})"

    @classmethod
    def __torch_dispatch__(cls, operation, types, arguments=(), options=None):
        return _apply(operation, arguments, options or {})


class StandIn(TorchDispatchMode):
    """Within it, `DEVICE` can be used."""

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        return _apply(operation, arguments, options or {})


def _apply(operation, arguments, options):
    tensors = [leaf for leaf in tree_leaves((arguments, options)) if isinstance(leaf, torch.Tensor)]
    has_ours = any(isinstance(tensor, Elsewhere) for tensor in tensors)
    is_ours = options["device"] == DEVICE if options.get("device") else has_ours
    if not (has_ours or is_ours):
        return operation(*arguments, **options)
    strangers = [tensor for tensor in tensors if not isinstance(tensor, Elsewhere) and tensor.dim()]
    crosses = operation is aten.copy_.default or (operation in TAKE_CPU_INDICES and isinstance(arguments[0], Elsewhere))
    if has_ours and strangers and not crosses:
        raise RuntimeError(f"{operation} expected all tensors to be on the same device")
    held, held_options = tree_map(lambda x: x.held if isinstance(x, Elsewhere) else x, (arguments, options))
    result = operation(*held, **held_options | ({"device": torch.device("cpu")} if "device" in options else {}))
    if not is_ours:
        return result
    wrapped = tree_map(lambda x: Elsewhere(x) if isinstance(x, torch.Tensor) else x, result)
    return (
        return_and_correct_aliasing(operation, arguments, options, wrapped)
        if has_ours and result is not None
        else wrapped
    )
