"""The layer stack: the one place where a backbone's layers and the mitigations' hooks meet."""

from collections.abc import Sequence

from torch import Tensor, nn

from smoothbench.graph import Features, Linear, dense
from smoothbench.model.backbone import LayeredBackbone
from smoothbench.model.component import Part
from smoothbench.model.context import Context
from smoothbench.model.layout import Layout, Slot
from smoothbench.model.mitigation import Mitigation


def defining[P: Part](hook: str, parts: Sequence[P]) -> list[P]:
    return [part for part in parts if part.defines(hook)]


class Stack(nn.Module):
    """Owns the encoder and the layers. The network owns the backbone and the mitigations."""

    def __init__(self, backbone: LayeredBackbone, mitigations: Sequence[Mitigation], layout: Layout) -> None:
        super().__init__()
        self._backbone = (backbone,)  # In a tuple, or torch would register it here a second time.
        self._before = defining("before_activation", mitigations)
        self._after = defining("after_activation", mitigations)
        self._between = defining("between_layers", mitigations)
        self._feeders = defining("layer_input", mitigations)
        self._updaters: list[LayeredBackbone | Mitigation] = defining("update", [backbone, *mitigations])
        self._hidden_layers = layout.hidden_layers
        maker = next(base for base in type(backbone).__mro__ if "make_layer" in vars(base))
        ends_in_relu = backbone.activated and not (backbone.defines("activation") or self._before)
        self._fused = ends_in_relu and vars(maker).get("fuses_relu", False)

        self.encoder = backbone.encoder(layout) if layout.stem == "linear" else None
        self.layers = nn.ModuleList()
        self.narrowers = nn.ModuleDict()
        self.widths = [layout.features if self.encoder is None else layout.width]
        for index in range(layout.depth):
            inputs = self._feeders[0].input_width(self.widths) if self._feeders else self.widths[-1]
            logits = index >= layout.hidden_layers
            self.widths.append(layout.classes if logits else layout.width)
            if backbone.keeps_width and inputs != layout.width:
                self.narrowers[str(index)], inputs = Linear(inputs, layout.width, glorot=True), layout.width
            self.layers.append(
                backbone.make_layer(Slot(index, inputs, self.widths[-1], logits, self._fused and not logits))
            )
        backbone.stacked = tuple(self.layers)

    def forward(self, ctx: Context) -> list[Features]:
        h = ctx.stored_h0 = ctx.graph.features if self.encoder is None else self.encoder(ctx.graph.features)
        ctx.watch(h)
        for index, layer in enumerate(self.layers):
            if index:
                for mitigation in self._between:
                    h = mitigation.between_layers(dense(h), ctx)
            ctx.layer = index
            h = self._advance(layer, h, ctx)
            ctx.emit(h)
        return ctx.kept_states

    def _advance(self, layer: nn.Module, h: Features, ctx: Context) -> Tensor:
        (backbone,) = self._backbone

        def step(h: Features) -> Tensor:
            ctx.stored_input = h
            for feeder in self._feeders:
                h = feeder.layer_input(ctx.input, ctx)
                if str(ctx.layer) in self.narrowers:
                    h = self.narrowers[str(ctx.layer)](h)
            h = backbone.drop(h)
            out = layer(h if backbone.sparse_input else dense(h), ctx)
            if ctx.layer >= self._hidden_layers:
                return out
            for mitigation in self._before:
                out = mitigation.before_activation(out, ctx)
            if not self._fused:
                out = backbone.activation(out)
            for mitigation in self._after:
                out = mitigation.after_activation(out, ctx)
            return out

        return self._updaters[0].update(dense(h), step, ctx) if self._updaters else step(h)
