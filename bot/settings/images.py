"""The server that draws pictures."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, SecretStr

from bot.settings.base import Area, Folder, Url


def _check_size(value: str) -> str:
    sides = [int(side) if side.isdecimal() else 0 for side in value.lower().split("x")]
    if len(sides) != 2 or any(side % 16 or not 256 <= side <= 4096 for side in sides):
        raise ValueError("give two multiples of 16 from 256 to 4096, such as 1536x1024")
    return f"{sides[0]}x{sides[1]}"


class ImageSettings(Area):
    image_backend: Literal["openai", "sdcpp", "comfyui"] = Field(
        default="openai",
        description="What draws pictures: OpenAI or a server like it, stable-diffusion.cpp, or "
        "ComfyUI.",
    )
    image_base_url: Url | None = Field(
        default=None,
        description="Its address, which ends in /v1 except for ComfyUI. Unset: nothing is drawn.",
    )
    image_api_key: SecretStr | None = Field(default=None, description="That server's key.")
    image_model: str = Field(
        default="gpt-image-2.6-flare", description="The model's name, for the openai back end."
    )
    image_quality: Literal["low", "medium", "high", "auto"] = Field(
        default="medium", description="The quality to pay for, for the openai back end."
    )
    image_size: Annotated[str, AfterValidator(_check_size)] = Field(
        default="1024x1024", description="The width and height of pictures."
    )
    image_workflow: Folder | None = Field(
        default=None,
        description="A ComfyUI workflow, exported in API format. Unset: one for FLUX.2 klein 4B.",
    )
    image_references: int | None = Field(
        default=None,
        ge=0,
        le=16,
        description="The most reference pictures that the model takes. Unset: 16 for openai, and "
        "as many as the workflow loads for comfyui. With sdcpp, set it only for an editing model.",
    )
    image_timeout: float = Field(default=300, gt=0, description="Seconds to wait for a picture.")
    image_concurrency: int | None = Field(
        default=None, ge=1, description="Pictures drawn at once. Unset: 4 for openai, or else 1."
    )
