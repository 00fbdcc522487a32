"""Trains a small transformer to reverse rows of digits, and saves it for transformer.c.

Usage: python transformer.py MODEL.tg SAMPLES.safetensors
"""

import sys

from libtg import Tensor, TinyJit, nn

DIGITS, LENGTH, WIDTH, HEADS = 10, 6, 32, 4
BATCH, STEPS = 64, 300


class Block:
    def __init__(self) -> None:
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.qkv, self.mix = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.up, self.down = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(2 * WIDTH, WIDTH)

    def __call__(self, x: Tensor) -> Tensor:
        q, k, v = self.qkv(self.norm1(x)).rearrange("b t (n h d) -> n b h t d", n=3, h=HEADS)
        x = x + self.mix(q.scaled_dot_product_attention(k, v).rearrange("b h t d -> b t (h d)"))
        return x + self.down(self.up(self.norm2(x)).gelu())


class Transformer:
    def __init__(self) -> None:
        self.digits, self.places = nn.Embedding(DIGITS, WIDTH), Tensor.randn(LENGTH, WIDTH)
        self.blocks = [Block(), Block()]
        self.norm, self.head = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, DIGITS)

    def __call__(self, digits: Tensor) -> Tensor:
        x = self.digits(digits) + self.places
        return x.sequential([*self.blocks, self.norm, self.head])


def main(model_path: str, samples_path: str) -> None:
    model = Transformer()
    optimizer = nn.optim.AdamW(nn.state.get_parameters(model), lr=3e-3)

    @TinyJit
    @Tensor.train()
    def step() -> Tensor:
        digits = Tensor.randint(BATCH, LENGTH, high=DIGITS)
        optimizer.zero_grad()
        loss = model(digits).sparse_categorical_crossentropy(digits.flip(1)).backward()
        optimizer.step()
        return loss

    for count in range(1, STEPS + 1):
        loss = step()
        if count % 100 == 0:
            print(f"step {count}: loss {loss.item():.4f}")

    predict = TinyJit(model)
    for _ in range(2):  # the second call captures
        digits = Tensor.randint(BATCH, LENGTH, high=DIGITS)
        logits = predict(digits)
    accuracy = (logits.argmax(-1) == digits.flip(1)).mean().item()
    print(f"{accuracy:.1%} of new digits are right")
    if accuracy < 0.95:
        sys.exit("the model has not learnt its task")
    predict.save(model_path, model)
    nn.state.safe_save({"digits": digits, "logits": logits}, samples_path)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
