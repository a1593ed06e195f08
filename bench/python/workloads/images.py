"""U-Nets for diffusion and for volumes, segmentation, windowed attention, ConvNeXt and a GAN."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import (
    ConvNextConfig,
    ConvNextForImageClassification,
    SegformerConfig,
    SegformerForSemanticSegmentation,
    SwinConfig,
    SwinForImageClassification,
)
from turns import Work

from .steps import inference, training

TIME_FEATURES = 256


class ResidualBlock(nn.Module):
    """DDPM's block, which adds the time's features between its convolutions, and may end in self-attention."""

    def __init__(self, inputs: int, outputs: int, attends: bool = False) -> None:
        super().__init__()
        self.first = nn.Sequential(nn.GroupNorm(32, inputs), nn.SiLU(), nn.Conv2d(inputs, outputs, 3, padding=1))
        self.time = nn.Sequential(nn.SiLU(), nn.Linear(TIME_FEATURES, outputs))
        self.second = nn.Sequential(nn.GroupNorm(32, outputs), nn.SiLU(), nn.Conv2d(outputs, outputs, 3, padding=1))
        self.skip = nn.Conv2d(inputs, outputs, 1) if inputs != outputs else nn.Identity()
        self.attends = attends
        if attends:
            self.norm = nn.GroupNorm(32, outputs)
            self.attention = nn.MultiheadAttention(outputs, 4, batch_first=True)

    def forward(self, x: Tensor, time: Tensor) -> Tensor:
        y: Tensor = self.skip(x) + self.second(self.first(x) + self.time(time)[..., None, None])
        if self.attends:
            pixels = self.norm(y).flatten(2).mT
            y = y + self.attention(pixels, pixels, pixels, need_weights=False)[0].mT.reshape(y.shape)
        return y


class DiffusionUNet(nn.Module):
    """The width doubles at each of the two halvings of the image."""

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        top, middle, bottom = width, 2 * width, 4 * width
        self.time = nn.Sequential(nn.Embedding(1000, 64), nn.Linear(64, TIME_FEATURES))
        self.stem = nn.Conv2d(3, top, 3, padding=1)
        self.down = nn.ModuleList([ResidualBlock(top, top), ResidualBlock(top, middle, attends=True)])
        self.shrink = nn.ModuleList([nn.Conv2d(each, each, 3, stride=2, padding=1) for each in (top, middle)])
        self.middle = ResidualBlock(middle, bottom, attends=True)
        self.up = nn.ModuleList(
            [ResidualBlock(bottom + middle, middle, attends=True), ResidualBlock(middle + top, top)]
        )
        self.head = nn.Sequential(nn.GroupNorm(32, top), nn.SiLU(), nn.Conv2d(top, 3, 3, padding=1))

    def forward(self, images: Tensor, steps: Tensor) -> Tensor:
        x, time, skips = self.stem(images), self.time(steps), []
        for block, shrink in zip(self.down, self.shrink, strict=True):
            skips.append(block(x, time))
            x = shrink(skips[-1])
        x = self.middle(x, time)
        for block in self.up:
            x = block(torch.cat([functional.interpolate(x, scale_factor=2), skips.pop()], 1), time)
        noise: Tensor = self.head(x)
        return noise


def diffusion_step(dtype: torch.dtype, width: int = 64) -> Work:
    model, steps = DiffusionUNet(width), torch.randint(1000, (8,))
    images, noise = torch.randn(2, 8, 3, 32, 32)
    return training(model, lambda: functional.mse_loss(model(images + noise, steps), noise), dtype)


def diffusion_denoising(dtype: torch.dtype) -> Work:
    """One step of sampling, with and without guidance."""
    return inference(DiffusionUNet(), dtype, torch.randn(2, 3, 64, 64), torch.full((2,), 500))


def volume_block(inputs: int, outputs: int) -> nn.Module:
    layers: list[nn.Module] = []
    for width in (inputs, outputs):
        layers += [nn.Conv3d(width, outputs, 3, padding=1), nn.InstanceNorm3d(outputs, affine=True), nn.LeakyReLU()]
    return nn.Sequential(*layers)


class UNet3d(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList([volume_block(1, 16), volume_block(16, 32)])
        self.middle = volume_block(32, 64)
        self.grow = nn.ModuleList([nn.ConvTranspose3d(2 * width, width, 2, stride=2) for width in (32, 16)])
        self.up = nn.ModuleList([volume_block(2 * width, width) for width in (32, 16)])
        self.head = nn.Conv3d(16, 3, 1)

    def forward(self, x: Tensor) -> Tensor:
        skips = []
        for block in self.down:
            skips.append(block(x))
            x = functional.max_pool3d(skips[-1], 2)
        x = self.middle(x)
        for grow, block in zip(self.grow, self.up, strict=True):
            x = block(torch.cat([grow(x), skips.pop()], 1))
        logits: Tensor = self.head(x)
        return logits


def unet_3d_step(dtype: torch.dtype) -> Work:
    model, scans, labels = UNet3d(), torch.randn(2, 1, 32, 32, 32), torch.randint(3, (2, 32, 32, 32))
    return training(model, lambda: functional.cross_entropy(model(scans), labels), dtype)


def segformer_step(dtype: torch.dtype) -> Work:
    """SegFormer-B0, on two images. Its head and its loss both upsample bilinearly."""
    model = SegformerForSemanticSegmentation(SegformerConfig(num_labels=19))
    images, labels = torch.randn(2, 3, 256, 256), torch.randint(19, (2, 256, 256))
    return training(model, lambda: model(images, labels=labels).loss, dtype)


def swin_step(dtype: torch.dtype) -> Work:
    """Swin-T, on one image."""
    model = SwinForImageClassification(SwinConfig(num_labels=100))
    images, labels = torch.randn(1, 3, 224, 224), torch.randint(100, (1,))
    return training(model, lambda: model(images, labels=labels).loss, dtype)


def convnext_classification(dtype: torch.dtype) -> Work:
    """ConvNeXt-T, on two images."""
    model = ConvNextForImageClassification(ConvNextConfig(num_labels=1000))
    return inference(model, dtype, torch.randn(2, 3, 224, 224))


def dcgan_generator() -> nn.Module:
    layers: list[nn.Module] = [nn.ConvTranspose2d(100, 256, 4, bias=False)]
    for inputs, outputs in pairwise((256, 128, 64, 32, 3)):
        layers += [nn.BatchNorm2d(inputs), nn.ReLU(True), nn.ConvTranspose2d(inputs, outputs, 4, 2, 1, bias=False)]
    return nn.Sequential(*layers, nn.Tanh())


def dcgan_discriminator() -> nn.Module:
    layers: list[nn.Module] = [nn.Conv2d(3, 32, 4, 2, 1, bias=False), nn.LeakyReLU(0.2, True)]
    for inputs, outputs in pairwise((32, 64, 128, 256)):
        layers += [nn.Conv2d(inputs, outputs, 4, 2, 1, bias=False), nn.BatchNorm2d(outputs), nn.LeakyReLU(0.2, True)]
    return nn.Sequential(*layers, nn.Conv2d(256, 1, 4, bias=False))


def dcgan_step(dtype: torch.dtype) -> Work:
    """A step for each of the two networks, on 16 images of 64 pixels."""
    generator, discriminator = dcgan_generator(), dcgan_discriminator()
    real, noise = torch.randn(16, 3, 64, 64), torch.randn(16, 100, 1, 1)

    def loss(images: Tensor, label: float) -> Tensor:
        logits = discriminator(images)
        return functional.binary_cross_entropy_with_logits(logits, torch.full_like(logits, label))

    discriminate = training(discriminator, lambda: loss(real, 1) + loss(generator(noise).detach(), 0), dtype)
    generate = training(generator, lambda: loss(generator(noise), 1), dtype)
    return lambda: (discriminate(), generate())
