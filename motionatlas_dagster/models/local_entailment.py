"""Natural-language inference with a sequence classifier, such as bart-large-mnli."""

import json

import torch
from transformers import AutoModelForSequenceClassification

from motionatlas_dagster.errors import CallFailed, SetupError
from motionatlas_dagster.models.local_files import ModelFiles
from motionatlas_dagster.models.local_settings import LocalSettings
from motionatlas_dagster.models.local_weights import load_for_inference, load_processor
from motionatlas_dagster.models.protocol import Reply, Request

LABELS = ("entailment", "neutral", "contradiction")
NEUTRAL = LABELS.index("neutral")
BATCH_TOKENS = 2048


class Entailment:
    def __init__(self, files: ModelFiles, settings: LocalSettings) -> None:
        labels = {label.lower(): int(index) for index, label in files.config.get("id2label", {}).items()}
        if sorted(labels) != sorted(LABELS):
            raise SetupError(f"local:{files.name}: its labels are {list(labels)}; they must be {list(LABELS)}")
        self._columns = [labels[label] for label in LABELS]
        self._tokenizer = load_processor(files)
        self._tokenizer.split_special_tokens = True
        self._model = load_for_inference(AutoModelForSequenceClassification, files, settings)
        self._model.config.use_cache = False
        self._limit = min(self._tokenizer.model_max_length, self._model.config.max_position_embeddings)

    @torch.inference_mode()
    def answer(self, request: Request) -> Reply:
        """A premise too long for the model is read in overlapping parts, and the part with most to say decides."""
        hypotheses = list(request.hypotheses)
        longest = max(map(len, self._tokenizer(hypotheses)["input_ids"]))
        if longest > self._limit // 2:
            raise CallFailed(f"a hypothesis of {longest} tokens; this model takes {self._limit // 2}")
        parts = self._parts(request.question.prompt, self._limit - longest - 8)
        pairs = self._tokenizer(
            [part for _ in hypotheses for part in parts],
            [hypothesis for hypothesis in hypotheses for _ in parts],
            padding=True,
            return_tensors="pt",
        ).to(self._model.device)
        count, length = pairs["input_ids"].shape
        step = max(1, BATCH_TOKENS // length)
        batches = (
            {name: rows[start : start + step] for name, rows in pairs.items()} for start in range(0, count, step)
        )
        logits = torch.cat([self._model(**batch).logits for batch in batches])
        chances = logits.float().softmax(-1)[:, self._columns].view(len(hypotheses), len(parts), len(LABELS))
        decisive = [rows[rows[:, NEUTRAL].argmin()].tolist() for rows in chances]
        return Reply(json.dumps(decisive), input_tokens=int(pairs["attention_mask"].sum()))

    def _parts(self, premise: str, room: int) -> list[str]:
        spans = self._tokenizer(premise, add_special_tokens=False, return_offsets_mapping=True)["offset_mapping"]
        if len(spans) <= room:
            return [premise]
        starts = [*range(0, len(spans) - room, max(1, room * 3 // 4)), len(spans) - room]
        return [premise[spans[start][0] : spans[start + room - 1][1]] for start in starts]
