"""Speech, a mixture of experts, and recurrent networks."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import (
    MixtralConfig,
    MixtralForCausalLM,
    SpeechT5HifiGan,
    SpeechT5HifiGanConfig,
    Wav2Vec2Config,
    Wav2Vec2ForCTC,
    WhisperConfig,
    WhisperForConditionalGeneration,
)
from turns import Work

from .steps import inference, training


def whisper_step(dtype: torch.dtype) -> Work:
    """Whisper-tiny's layers, on two clips of 4 seconds."""
    model = WhisperForConditionalGeneration(WhisperConfig(max_source_positions=200, use_cache=False))
    spectrograms, labels = torch.randn(2, 80, 400), torch.randint(50000, (2, 24))
    return training(model, lambda: model(spectrograms, labels=labels).loss, dtype)


def wav2vec2_transcription(dtype: torch.dtype) -> Work:
    """wav2vec2-base, on 2 seconds of sound."""
    return inference(Wav2Vec2ForCTC(Wav2Vec2Config()), dtype, torch.randn(1, 32000))


def vocoder_synthesis(dtype: torch.dtype) -> Work:
    """HiFi-GAN makes a second of sound. The configuration's own range of weights would let the signal underflow."""
    model = SpeechT5HifiGan(SpeechT5HifiGanConfig(initializer_range=0.02))
    return inference(model, dtype, torch.randn(1, 63, 80))


def experts_step(dtype: torch.dtype) -> Work:
    """A small Mixtral, which sends each token to two of eight experts."""
    config = MixtralConfig(
        vocab_size=8000,
        hidden_size=256,
        intermediate_size=896,
        num_hidden_layers=4,
        num_attention_heads=8,
        num_key_value_heads=2,
        use_cache=False,
    )
    model, tokens = MixtralForCausalLM(config), torch.randint(8000, (4, 128))
    return training(model, lambda: model(input_ids=tokens, labels=tokens).loss, dtype)


class RecurrentClassifier(nn.Module):
    def __init__(self, layer: type[nn.LSTM] | type[nn.GRU]) -> None:
        super().__init__()
        self.embedding = nn.Embedding(10000, 128)
        self.recurrent = layer(128, 256, num_layers=2, batch_first=True)
        self.head = nn.Linear(256, 5)

    def forward(self, tokens: Tensor) -> Tensor:
        states, _ = self.recurrent(self.embedding(tokens))
        logits: Tensor = self.head(states.mean(1))
        return logits


def recurrent_step(layer: type[nn.LSTM] | type[nn.GRU], dtype: torch.dtype) -> Work:
    model, tokens, labels = RecurrentClassifier(layer), torch.randint(10000, (32, 64)), torch.randint(5, (32,))
    return training(model, lambda: functional.cross_entropy(model(tokens), labels), dtype)


def lstm_step(dtype: torch.dtype) -> Work:
    return recurrent_step(nn.LSTM, dtype)


def gru_step(dtype: torch.dtype) -> Work:
    return recurrent_step(nn.GRU, dtype)
