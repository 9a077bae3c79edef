"""Chat models: one on this machine, or one on a server that the user names."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec

from nlgtool.config import Hardware
from nlgtool.errors import UserError
from nlgtool.files import json_line

Messages = list[dict[str, str]]
Chat = Callable[[Messages], str]  # The answer is empty if the model refuses, or is cut off.
_LOCAL_TOKENS = 60
_SERVED_TOKENS = 1000  # Some models think before they answer.
RETRIES, SECONDS = 4, 120.0


def served_chat(model: str, url: str) -> Chat:
    import openai

    if urlsplit(url).scheme not in ("http", "https") or not urlsplit(url).hostname:
        raise UserError(f"--llm-url takes an address such as http://localhost:8080/v1, not '{url}'.")
    # A redirect could send the rows to a server that the user did not name.
    connection = openai.DefaultHttpxClient(follow_redirects=False)
    key = os.environ.get("OPENAI_API_KEY") or "none"
    client = openai.OpenAI(
        base_url=url, api_key=key, max_retries=RETRIES, timeout=SECONDS, http_client=connection
    )

    def ask(messages: Any) -> str:
        try:
            reply = client.chat.completions.create(
                model=model, messages=messages, max_completion_tokens=_SERVED_TOKENS, temperature=0
            )
            choice = reply.choices[0]
            return (
                choice.message.content or ""
                if choice.finish_reason not in ("length", "content_filter")
                else ""
            )
        except (openai.OpenAIError, AttributeError, IndexError, TypeError, ValueError) as error:
            raise UserError(
                f"{server_name(url)}: {_cause(error)} Its answers so far are kept for the next run."
            ) from error

    return ask


def server_name(url: str) -> str:
    """Without a password that the address may hold."""
    return urlsplit(url).netloc.rpartition("@")[2]


def _cause(error: Exception) -> str:
    import openai

    match error:
        case openai.APITimeoutError():
            return f"it gave no answer within {SECONDS:g} seconds."
        case openai.APIConnectionError():
            return "it cannot be reached."
        case openai.RateLimitError():
            return "it is still limiting the rate of requests."
        case openai.AuthenticationError():
            return "it refused the key in OPENAI_API_KEY."
        case openai.APIStatusError():
            return f"it answered {error.status_code}: {error.response.text[:200].strip()}"
    return "its answer is no chat completion. The address usually ends in /v1."


def local_chat(name: str, hardware: Hardware) -> Chat:
    import torch

    from nlgtool.models.checkpoints import opening
    from nlgtool.runtime.device import Runtime

    runtime = Runtime.choose(hardware)
    with opening(name) as (transformers, folder):
        tokens = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        dtype = torch.bfloat16 if runtime.bf16 else torch.float32
        model = transformers.AutoModelForCausalLM.from_pretrained(
            folder, trust_remote_code=False, use_kernels=False, dtype=dtype
        )
    if not tokens.chat_template:
        raise UserError(f"{name} is no chat model: it has no chat template.")
    model.to(runtime.device)

    def ask(messages: Messages) -> str:
        inputs = tokens.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        with runtime.active(), torch.inference_mode():
            ids = model.generate(**inputs.to(runtime.device), max_new_tokens=_LOCAL_TOKENS, do_sample=False)
        new = ids[0, inputs["input_ids"].size(1) :]
        return str(tokens.decode(new, skip_special_tokens=True)) if len(new) < _LOCAL_TOKENS else ""

    return ask


def remembering(connect: Callable[[], Chat], label: str, path: Path) -> Chat:
    """Each answer is in the file at once, so a run that is killed loses none. `label` names the model."""
    answers, chats = dict[str, str](), list[Chat]()
    lines = path.read_bytes().splitlines(keepends=True) if path.exists() else []
    whole = [line for line in lines if line.endswith(b"\n")]
    answers.update(msgspec.json.decode(line, type=tuple[str, str]) for line in whole)
    if whole != lines:
        os.truncate(path, sum(map(len, whole)))

    def ask(messages: Messages) -> str:
        if (key := hashlib.sha256(json_line((label, messages))).hexdigest()) not in answers:
            chats[:] = chats or [connect()]
            answers[key] = chats[0](messages)
            with path.open("ab") as stream:
                stream.write(json_line((key, answers[key])))
        return answers[key]

    return ask
