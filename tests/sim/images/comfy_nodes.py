"""Some of ComfyUI's core nodes, as /object_info gives them, and its checks of a graph."""


def _kind(outputs, optional=None, **required):
    def described(inputs):
        return {name: [kind, {}] for name, kind in inputs.items()}

    inputs = {"required": described(required), "optional": described(optional or {})}
    return {"input": inputs, "output": outputs.split()}


def core_nodes():
    size = {"width": "INT", "height": "INT"}
    return {
        "UNETLoader": _kind(
            "MODEL", unet_name=["flux-2-klein-4b-fp8.safetensors"], weight_dtype=["default"]
        ),
        "CLIPLoader": _kind("CLIP", clip_name=["qwen_3_4b.safetensors"], type=["flux2"]),
        "VAELoader": _kind("VAE", vae_name=["flux2-vae.safetensors"]),
        "CLIPTextEncode": _kind("CONDITIONING", text="STRING", clip="CLIP"),
        "LoadImage": _kind("IMAGE MASK", image=[]),
        "GetImageSize": _kind("INT INT INT", image="IMAGE"),
        "ImageBatch": _kind("IMAGE", image1="IMAGE", image2="IMAGE"),
        "ImageScaleToTotalPixels": _kind(
            "IMAGE",
            image="IMAGE",
            upscale_method=["area", "lanczos"],
            megapixels="FLOAT",
            resolution_steps="INT",
        ),
        "VAEEncode": _kind("LATENT", pixels="IMAGE", vae="VAE"),
        "ReferenceLatent": _kind("CONDITIONING", {"latent": "LATENT"}, conditioning="CONDITIONING"),
        "BasicGuider": _kind("GUIDER", model="MODEL", conditioning="CONDITIONING"),
        "RandomNoise": _kind("NOISE", noise_seed="INT"),
        "KSamplerSelect": _kind("SAMPLER", sampler_name=["euler"]),
        "Flux2Scheduler": _kind("SIGMAS", steps="INT", **size),
        "EmptyFlux2LatentImage": _kind("LATENT", batch_size="INT", **size),
        "SamplerCustomAdvanced": _kind(
            "LATENT LATENT",
            noise="NOISE",
            guider="GUIDER",
            sampler="SAMPLER",
            sigmas="SIGMAS",
            latent_image="LATENT",
        ),
        "KSampler": _kind(
            "LATENT",
            model="MODEL",
            seed="INT",
            steps="INT",
            cfg="FLOAT",
            sampler_name=["euler"],
            scheduler=["simple"],
            positive="CONDITIONING",
            negative="CONDITIONING",
            latent_image="LATENT",
            denoise="FLOAT",
        ),
        "VAEDecode": _kind("IMAGE", samples="LATENT", vae="VAE"),
        "PreviewImage": _kind("", images="IMAGE"),
        "SaveImage": _kind("", images="IMAGE", filename_prefix="STRING"),
    }


def errors_of(node, graph, kinds, files):
    """Gives (input, type of error)."""
    inputs = kinds[node["class_type"]]["input"]
    for name in inputs["required"].keys() - node["inputs"].keys():
        yield name, "required_input_missing"
    for name, value in node["inputs"].items():
        [wanted, _] = (inputs["required"] | inputs["optional"])[name]
        if isinstance(value, list):
            source = graph.get(value[0])
            if not source or kinds[source["class_type"]]["output"][value[1]] != wanted:
                yield name, "return_type_mismatch"
        elif node["class_type"] == "LoadImage":
            if value not in files:
                yield name, "custom_validation_failed"
        elif isinstance(wanted, list):
            if value not in wanted:
                yield name, "value_not_in_list"
        elif not isinstance(value, {"INT": int, "FLOAT": int | float, "STRING": str}[wanted]):
            yield name, "invalid_input_type"


def sources(graph, key):
    """The nodes behind one, in the order in which their results are used."""
    links = [value for value in graph[key]["inputs"].values() if isinstance(value, list)]
    return list(dict.fromkeys([*(each for link in links for each in sources(graph, link[0])), key]))
