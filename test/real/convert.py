"""Downloads a model from Hugging Face, and writes it as llama.cpp or whisper.cpp reads it.

Usage: convert.py llama|whisper REPOSITORY FILE. The projects' own converters need PyTorch, which takes gigabytes.
"""

import json
import struct
import sys

import gguf
import numpy as np
from huggingface_hub import hf_hub_download

kind, repository, target = sys.argv[1:]


def read_json(name):
    with open(hf_hub_download(repository, name), encoding="utf8") as file:
        return json.load(file)


def read_tensors():
    data = np.memmap(hf_hub_download(repository, "model.safetensors"), mode="r")
    start = 8 + struct.unpack("<Q", data[:8])[0]
    header = json.loads(bytes(data[8:start]))
    header.pop("__metadata__", None)
    for name, entry in header.items():
        raw = data[start + entry["data_offsets"][0] : start + entry["data_offsets"][1]]
        # NumPy has no bfloat16, which is the upper half of a float32.
        bits = raw.view(np.uint16).astype(np.uint32) << 16 if entry["dtype"] == "BF16" else raw
        yield name, np.array(bits.view(np.float32)).reshape(entry["shape"])


def write_llama(config):
    tokenizer = read_json("tokenizer.json")
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)

    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(read_json("tokenizer_config.json")["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in read_tensors():
        # llama.cpp rotates neighbouring rows, where Transformers rotates the two halves of a head.
        if count := heads.get(name.split(".")[-2]):
            tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        stored = gguf.GGMLQuantizationType.Q8_0 if tensor.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, [".weight"]), gguf.quantize(tensor, stored), raw_dtype=stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


# Transformers' names of tensors, and OpenAI's. They are replaced in this order.
WHISPER_NAMES = {
    "model.": "",
    "layers": "blocks",
    "self_attn_layer_norm": "attn_ln",
    "encoder_attn_layer_norm": "cross_attn_ln",
    "final_layer_norm": "mlp_ln",
    "encoder.layer_norm": "encoder.ln_post",
    "decoder.layer_norm": "decoder.ln",
    "self_attn": "attn",
    "encoder_attn": "cross_attn",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
    "embed_positions.weight": "positional_embedding",
    "embed_tokens": "token_embedding",
}


def write_whisper(config):
    with open(target, "wb") as file:

        def write_integers(*values):
            file.write(struct.pack(f"<{len(values)}i", *values))

        write_integers(int.from_bytes(b"ggml", "big"), config["vocab_size"])
        for part, positions in [("encoder", "max_source_positions"), ("decoder", "max_target_positions")]:
            write_integers(config[positions], config["d_model"], config[f"{part}_attention_heads"], config[f"{part}_layers"])
        write_integers(config["num_mel_bins"], 1)
        filters = np.array(read_json("preprocessor_config.json")["mel_filters"], np.float32)
        write_integers(*filters.shape)
        file.write(filters.tobytes())

        # The vocabulary spells each byte as a printable character.
        printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
        others = [byte for byte in range(256) if byte not in printable]
        byte_of = {chr(byte): byte for byte in printable} | {chr(256 + index): byte for index, byte in enumerate(others)}
        vocabulary = read_json("vocab.json")
        write_integers(len(vocabulary))
        for token in sorted(vocabulary, key=vocabulary.get):
            write_integers(len(token))
            file.write(bytes(byte_of[character] for character in token))

        for name, tensor in read_tensors():
            for theirs, ours in WHISPER_NAMES.items():
                name = name.replace(theirs, ours)
            is_half = tensor.ndim > 1 and "positional" not in name
            if "conv" in name and name.endswith("bias"):
                tensor = tensor.reshape(-1, 1)
            write_integers(tensor.ndim, len(name), int(is_half), *reversed(tensor.shape))
            file.write(name.encode() + tensor.astype(np.float16 if is_half else np.float32).tobytes())


{"llama": write_llama, "whisper": write_whisper}[kind](read_json("config.json"))
