import json
from hashlib import sha256
from importlib.metadata import distribution


def test_the_vectors_are_those_that_stored_pages_were_embedded_with():
    find = distribution("wordllama").locate_file
    weights = find("wordllama/weights/l2_supercat_256.safetensors").read_bytes()
    tokenizer = json.loads(find("wordllama/tokenizers/l2_supercat_tokenizer_config.json").read_bytes())
    assert sha256(weights).hexdigest() == "64b47a2dc493cb8e85944076601189739852d7b64e0e1eedcb1937a251cd9fd5"
    assert (
        sha256(json.dumps(tokenizer).encode()).hexdigest()
        == "9206fc7f85f6cda505885b5a0c81ad8c6a702f1d5e497e44af53706236319bd4"
    )
