"""Serves all-MiniLM-L6-v2 at /v1/embeddings on loopback. The argument is the port."""
import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
model = onnxruntime.InferenceSession(hf_hub_download(REPOSITORY, "onnx/model.onnx"), options)


def tokens_of(text):
    """Without the padding, whose id is 0."""
    return [int(token) for token in tokenizer.encode(text).ids if token][:256]


def embed(tokens):
    ids = numpy.array([tokens])
    inputs = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
    mean = model.run(None, inputs)[0][0].mean(axis=0)
    return (mean / numpy.linalg.norm(mean)).tolist()


class Handler(BaseHTTPRequestHandler):
    def answer(self, body):
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        self.answer({"data": []})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        texts = [tokens_of(text) for text in request["input"]]
        data = [{"index": index, "embedding": embed(tokens)} for index, tokens in enumerate(texts)]
        self.answer({"data": data, "usage": {"prompt_tokens": sum(map(len, texts))}})


HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
