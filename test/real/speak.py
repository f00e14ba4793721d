"""Speaks a sentence into an Ogg Opus file, as a voice message is. Usage: speak.py SENTENCE FILE."""

import subprocess
import sys
import wave

from huggingface_hub import hf_hub_download
from piper import PiperVoice

sentence, target = sys.argv[1:]
voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
model, config = (hf_hub_download("rhasspy/piper-voices", name) for name in (voice, f"{voice}.json"))
with wave.open(f"{target}.wav", "wb") as file:
    PiperVoice.load(model, config).synthesize_wav(sentence, file)
subprocess.run(["ffmpeg", "-i", f"{target}.wav", "-c:a", "libopus", target], check=True)
