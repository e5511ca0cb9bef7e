"""How a model is trained. This is all that the trainer's process knows of a recipe."""

from typing import Literal, Self

from pydantic import Field, model_validator

from motionatlas_dagster.config.section import Section


class Tuning(Section):
    base: str = Field(min_length=1, description="The model to start from: a Hugging Face id or a folder.")
    method: Literal["full", "lora"] = Field("lora", description="Train the weights themselves, or an adapter.")
    lora_rank: int = Field(16, ge=1, le=1024, description="The LoRA rank. Alpha is twice this.")
    lora_mlp: bool = Field(True, description="Off: LoRA on the attention layers alone.")
    vision: Literal["frozen", "connector", "trained"] = Field(
        "frozen", description="What learns beside the language model: nothing, the connector, or the tower too."
    )
    image_side: int | None = Field(
        None, ge=32, le=4096, description="As models.local.image_side. A checkpoint keeps it."
    )
    max_tokens: int = Field(16384, ge=16, description="A longer example loses frames, or is rejected.")
    emphasis: dict[str, float] = Field({}, description="Words whose loss counts this many times, such as {left = 5}.")
    balance: tuple[str, ...] = Field((), description="Words, such as directions, that each batch holds evenly.")

    learning_rate: float = Field(1e-4, gt=0, description="The peak learning rate.")
    schedule: Literal["cosine", "linear", "constant_with_warmup"] = Field(
        "cosine", description="The learning rate after warm-up."
    )
    warmup: float = Field(0.03, ge=0, lt=1, description="Warm-up, as a share of all steps.")
    weight_decay: float = Field(0, ge=0, description="Of AdamW, whose betas are 0.9 and 0.999.")
    gradient_clip: float = Field(1, gt=0, description="The gradient's largest norm.")
    batch_size: int = Field(32, ge=1, description="Examples for each step, over all processes.")
    micro_batch: int = Field(1, ge=1, description="Examples that one process holds at once.")
    epochs: float = Field(1, gt=0, description="Passes over the mixture.")
    steps: int | None = Field(None, ge=1, description="Optimiser steps, in place of `epochs`.")
    seed: int = Field(0, ge=0, lt=2**32, description="For the mixture, the order and the initial weights.")

    bf16: bool = Field(True, description="Use bfloat16 where the device supports it.")
    gradient_checkpointing: bool = Field(True, description="Saves memory by computing activations twice.")
    cache_features: bool = Field(False, description="Encode each picture once, to disk. Needs vision = 'frozen'.")
    device: Literal["auto", "cpu"] = Field("auto", description="Auto is the GPU where there is one.")
    processes: int = Field(1, ge=1, description="Trainer processes on this machine: one for each GPU.")
    launcher: tuple[str, ...] = Field((), description="Replaces `python` or `torchrun`, to start several machines.")
    fsdp: bool = Field(False, description="Shard the model over the GPUs, where there are several.")
    loader_workers: int = Field(0, ge=0, description="Processes that prepare batches, for each trainer process.")
    save_every: int = Field(200, ge=1, description="Validate and save a resumable state every so many steps.")

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.cache_features and self.vision != "frozen":
            raise ValueError("cache_features needs vision = 'frozen': features that are learning cannot be kept")
        if self.batch_size % (self.micro_batch * self.processes):
            raise ValueError(
                f"batch_size {self.batch_size} is no multiple of micro_batch {self.micro_batch} "
                f"times {self.processes} processes"
            )
        if any(weight <= 0 for weight in self.emphasis.values()):
            raise ValueError("each weight in emphasis must be above 0")
        return self


HOW_IT_RUNS = {
    "micro_batch",
    "gradient_checkpointing",
    "cache_features",
    "device",
    "processes",
    "launcher",
    "fsdp",
    "loader_workers",
    "save_every",
}
"""Settings that change the cost of training and not its result, so changing one retrains nothing."""
