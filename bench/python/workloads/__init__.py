"""Whole workloads of many families, written as their users write them, with random weights."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from turns import Work

from . import images, records, sequences


class Workload(NamedTuple):
    name: str
    prepare: Callable[[torch.dtype], Work]
    also_in_bf16: bool = False


WORKLOADS = [
    Workload("whisper/step", sequences.whisper_step, also_in_bf16=True),
    Workload("wav2vec2/transcribe", sequences.wav2vec2_transcription, also_in_bf16=True),
    Workload("vocoder/synthesize", sequences.vocoder_synthesis),
    Workload("experts/step", sequences.experts_step, also_in_bf16=True),
    Workload("lstm/step", sequences.lstm_step),
    Workload("gru/step", sequences.gru_step),
    Workload("diffusion/step", images.diffusion_step, also_in_bf16=True),
    Workload("diffusion/denoise", images.diffusion_denoising, also_in_bf16=True),
    Workload("unet-3d/step", images.unet_3d_step, also_in_bf16=True),
    Workload("segformer/step", images.segformer_step, also_in_bf16=True),
    Workload("swin/step", images.swin_step, also_in_bf16=True),
    Workload("convnext/classify", images.convnext_classification, also_in_bf16=True),
    Workload("dcgan/step", images.dcgan_step),
    Workload("factorization-machine/serve", records.factorization_machine_serving),
    Workload("dlrm/step", records.dlrm_step),
    Workload("graphsage/step", records.graphsage_step),
    Workload("policy/act", records.policy_acting),
    Workload("policy/update", records.policy_update),
    Workload("tabular/step", records.tabular_step),
]
