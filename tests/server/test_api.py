"""The HTTP API, against a running server."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from http.client import HTTPConnection
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit

import pytest
from commands import TIMEOUT_SECONDS, run_cli_expecting_error, start_server, wait_until
from libretranslatepy import LibreTranslateAPI
from sample_packages import create_docx, read_archive
from stored_models import EXPECTED, SOURCE, TOY_MODEL, TOY_SOURCES, copy_stored_model, load_stored_model

from reordernat.server.schemas import MAX_BODY_SIZE, MAX_TEXT_COUNT

PAIR = {"source": "en", "target": "art"}
GERMAN = "Der kleine Hund läuft schnell über die Wiese und sucht seinen Ball."
JSON_HEADERS = {"Content-Type": "application/json"}
FORM_HEADERS = {"Content-Type": "application/x-www-form-urlencoded"}


def open_connection(server):
    return HTTPConnection(urlsplit(server.url).netloc, timeout=TIMEOUT_SECONDS)


def send_request(server, path, body=None, headers=JSON_HEADERS, method=None):
    connection = open_connection(server)
    body = json.dumps(body) if isinstance(body, dict) else body
    connection.request(method or ("GET" if body is None else "POST"), path, body, headers)
    response = connection.getresponse()
    response.data = response.read()
    connection.close()
    return response


def post_json(server, path="/translate", **fields):
    response = send_request(server, path, PAIR | fields)
    return response.status, json.loads(response.data)


def upload_file(server, name, data, **fields):
    parts = [f'name="{key}"\r\n\r\n{value}'.encode() for key, value in (PAIR | fields).items()]
    parts.append(f'name="file"; filename="{name}"\r\n\r\n'.encode() + data)
    body = (
        b"".join(b"--boundary\r\nContent-Disposition: form-data; " + part + b"\r\n" for part in parts)
        + b"--boundary--\r\n"
    )
    response = send_request(server, "/translate_file", body, {"Content-Type": "multipart/form-data; boundary=boundary"})
    return response.status, json.loads(response.data)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    other_model = copy_stored_model(tmp_path_factory.mktemp("models") / "de-pt", source_lang="de", target_lang="pt-BR")
    with start_server("--model", TOY_MODEL, "--model", other_model) as process:
        yield process
    assert process.log == ""


def test_libretranslate_client_works(server):
    client = LibreTranslateAPI(server.url)
    assert client.translate(SOURCE, "en", "art") == EXPECTED
    assert client.detect(GERMAN)[0]["language"] == "de"
    assert {"code": "de", "name": "German", "targets": ["pt-BR"]} in client.languages()
    with pytest.raises(HTTPError, match="400"):
        client.translate(SOURCE, "en", "de")


def test_translate_accepts_json_forms_queries_and_lists(server):
    assert post_json(server, q=SOURCE) == (200, {"translatedText": EXPECTED})
    assert post_json(server, q=[SOURCE, ""], alternatives=2)[1] == {
        "translatedText": [EXPECTED, ""],
        "alternatives": [[], []],
    }
    form = urlencode(PAIR | {"q": [SOURCE, "cat"], "glossary": '{"dog": "Bello"}', "format": ""}, doseq=True)
    for path, body in (("/translate", form), (f"/translate?{form}", "")):
        assert json.loads(send_request(server, path, body, FORM_HEADERS).data) == {
            "translatedText": ["miro eta Bello vidas .", "miro"]
        }


def test_translate_equals_library_for_html_glossary_and_explain(server):
    page = "<p>the <b>cat</b> sees the dog &lt;3 .</p>"
    assert post_json(server, q=page, format="html")[1]["translatedText"] == load_stored_model().translate(
        page, format="html"
    )
    expected = json.loads(json.dumps(asdict(load_stored_model().explain(SOURCE, glossary={"dog": "Bello"}))))
    assert post_json(server, q=SOURCE, explain=True, glossary={"dog": "Bello"})[1]["explanation"] == expected


def test_auto_selects_served_source_unless_another_language_is_certain(server):
    for target, source in (("art", "en"), ("pt", "de")):
        assert post_json(server, q="ok", source="auto", target=target)[1]["detectedLanguage"]["language"] == source
    status, result = post_json(server, q=f'<p class="the of and">{GERMAN}</p>', source="auto", format="html")
    assert status == 400 and "de to art is not supported" in result["error"]
    status, result = post_json(server, q=[GERMAN], source="auto", target="de")
    assert (status, "en to art, de to pt-BR" in result["error"]) == (400, True)
    assert post_json(server, q=SOURCE, target="EN")[1] == {"translatedText": SOURCE}
    assert post_json(server, q=SOURCE, source="de", target="pt-PT")[0] == 400


@pytest.mark.parametrize(
    ("body", "headers", "status", "cause"),
    [
        (PAIR, JSON_HEADERS, 400, "missing q parameter"),
        ({"q": "a", "source": "en"}, JSON_HEADERS, 400, "missing target parameter"),
        (PAIR | {"q": 7}, JSON_HEADERS, 400, "q:"),
        (PAIR | {"q": [["a"]]}, JSON_HEADERS, 400, "q:"),
        (PAIR | {"q": ["a"] * (MAX_TEXT_COUNT + 1)}, JSON_HEADERS, 400, str(MAX_TEXT_COUNT)),
        (PAIR | {"q": "a", "format": "pdf"}, JSON_HEADERS, 400, "format"),
        (PAIR | {"q": "a", "glossary": {"a": ""}}, JSON_HEADERS, 400, "glossary"),
        (PAIR | {"q": "a", "glossary": {"a": "b" * 200_000}}, JSON_HEADERS, 400, "limit"),
        (PAIR | {"q": "a", "format": "html", "explain": True}, JSON_HEADERS, 400, "explain"),
        (PAIR | {"q": "a" * 1_000_001}, JSON_HEADERS, 400, "limit"),
        (PAIR | {"q": "\ud800"}, JSON_HEADERS, 400, "cannot read"),
        ("[1]", JSON_HEADERS, 400, "Invalid JSON"),
        ("[" * 100_000, JSON_HEADERS, 400, "recursion"),
        ("q=%FF&source=en&target=art", FORM_HEADERS, 400, "UTF-8"),
        ("q=a&" * 5000, FORM_HEADERS, 400, "fields"),
        ("nothing", {"Content-Type": "multipart/form-data; boundary=x"}, 400, "cannot read"),
        ("nothing", {"Content-Type": "multipart/form-data"}, 400, "boundary"),
        ("", {"Content-Length": str(MAX_BODY_SIZE + 1)}, 413, "limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_translate_names_cause_of_invalid_request(server, body, headers, status, cause):
    response = send_request(server, "/translate", body, headers)
    assert response.status == status
    assert cause in json.loads(response.data)["error"]


def test_translate_limits_chunked_body(server):
    assert send_request(server, "/translate", iter([b" " * 100_000] * (MAX_BODY_SIZE // 100_000 + 1))).status == 413


def test_translate_file_returns_file_under_random_name(server):
    subtitles = f"\ufeff1\r\n00:00:01,000 --> 00:00:02,000\r\n{SOURCE}\r\n"
    urls = [
        upload_file(server, "../ä b;%.srt", subtitles.encode(), source="auto")[1]["translatedFileUrl"] for _ in "12"
    ]
    assert urls[0] != urls[1]
    response = send_request(server, urlsplit(urls[0]).path)
    assert response.data.decode() == load_stored_model().translate(subtitles, format="srt")
    assert response.headers["Content-Disposition"] == "attachment; filename*=UTF-8''%C3%A4%20b%3B%25_art.srt"
    text = upload_file(server, "a.TXT", f"\ufeff{SOURCE}\r\n".encode())[1]["translatedFileUrl"]
    assert send_request(server, urlsplit(text).path).data.decode() == f"\ufeff{EXPECTED}\r\n"
    assert send_request(server, "/download_file/0.a_art.srt").status == 404
    assert "not supported" in upload_file(server, "a.pdf", b"%PDF")[1]["error"]
    assert (
        upload_file(server, "a.txt", b"a\ncaf\xe9")[1]["error"]
        == "a.txt, line 2: not valid UTF-8; save the file as UTF-8"
    )
    assert "a.po, line 1" in upload_file(server, "a.po", b"what")[1]["error"]


def test_translate_file_accepts_columns_and_zip_packages(server):
    def download(filename, content, **fields):
        url = upload_file(server, filename, content, source="auto", **fields)[1]["translatedFileUrl"]
        return send_request(server, urlsplit(url).path).data

    table = f'id,text\n1,"{SOURCE}"\n'.encode()
    assert download("a.csv", table, columns="text").decode() == f'id,text\n1,"{EXPECTED}"\n'
    assert "a.csv: columns is not set" in upload_file(server, "a.csv", table)[1]["error"]
    document = download("a.docx", create_docx(f"<w:p><w:r><w:t>{SOURCE}</w:t></w:r></w:p>"))
    assert EXPECTED in read_archive(document)["word/document.xml"].decode()
    assert "a.docx: not a valid docx file" in upload_file(server, "a.docx", b"PK")[1]["error"]


def test_server_provides_settings_health_metrics_openapi_and_cors(server):
    post_json(server, q=SOURCE)
    assert json.loads(send_request(server, "/frontend/settings").data)["language"]["source"] == {
        "code": "en",
        "name": "English",
    }
    assert json.loads(send_request(server, "/health").data) == {"status": "ok"}
    assert json.loads(send_request(server, "/private-words").data) == {"error": "Not Found"}
    metrics = send_request(server, "/metrics").data.decode()
    assert 'seconds_count{endpoint="/translate",status="200"}' in metrics and "private-words" not in metrics
    body = json.loads(send_request(server, "/openapi.json").data)["paths"]["/translate"]["post"]["requestBody"]
    assert set(body["content"]["application/json"]["schema"]["required"]) == {"q", "source", "target"}
    preflight_headers = {
        "Origin": "null",
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "content-type",
    }
    assert (
        send_request(server, "/translate", headers=preflight_headers, method="OPTIONS").headers[
            "Access-Control-Allow-Origin"
        ]
        == "*"
    )


def test_concurrent_responses_equal_library_despite_invalid_requests(server):
    glossaries = [[None, None, {"the": "THE"}, {"a": ""}][number % 4] for number in range(len(TOY_SOURCES))]
    with ThreadPoolExecutor(24) as pool:
        responses = list(pool.map(lambda q, terms: post_json(server, q=q, glossary=terms), TOY_SOURCES, glossaries))
    for text, terms, (status, result) in zip(TOY_SOURCES, glossaries, responses, strict=True):
        assert (
            status == 400
            if terms == {"a": ""}
            else result["translatedText"] == load_stored_model().translate(text, glossary=terms)
        )


def create_long_text(line_count):
    """The lines differ, since a repeated sentence is translated only once."""
    return "".join(f"the cat sees the {{n{number}}} .\n" for number in range(line_count))


def has_metric(server, text):
    return text in send_request(server, "/metrics").data.decode()


def test_sigterm_finishes_accepted_requests_and_short_request_is_not_delayed():
    text = create_long_text(3000)
    with start_server("--model", TOY_MODEL, "--threads", 1) as process, ThreadPoolExecutor(2) as pool:
        futures = [pool.submit(post_json, process, q=text) for _ in range(2)]
        wait_until(lambda: has_metric(process, "reordernat_waiting_requests 1.0"))
        assert post_json(process, q=SOURCE)[0] == 200 and not all(future.done() for future in futures)
        process.terminate()
        expected = (200, {"translatedText": load_stored_model().translate(text)})
        assert [future.result(TIMEOUT_SECONDS) for future in futures] == [expected, expected]
        assert process.wait(TIMEOUT_SECONDS) == 0


def test_full_queue_rejects_request_and_disconnected_client_is_skipped():
    with start_server("--model", TOY_MODEL, "--threads", 1) as process:
        connections, body = (
            [open_connection(process) for _ in range(9)],
            json.dumps(PAIR | {"q": create_long_text(30_000)}),
        )
        for connection in connections:
            connection.request("POST", "/translate", body, JSON_HEADERS)
        wait_until(lambda: has_metric(process, "reordernat_waiting_requests 8.0"))
        response = send_request(process, "/translate", PAIR | {"q": create_long_text(2000)})
        assert (response.status, response.headers["Retry-After"]) == (429, "1")
        for connection in connections:
            connection.close()
        wait_until(lambda: has_metric(process, 'status="499"} 9.0'))
    assert process.log == ""


def test_api_keys_come_from_file_or_environment(tmp_path):
    (keys := tmp_path / "keys").write_bytes(b"\xef\xbb\xbfone\r\n# two\r\n")
    with start_server("--model", TOY_MODEL, "--api-keys", keys, env={"REORDERNAT_API_KEYS": "drei, vier"}) as process:
        statuses = [post_json(process, q=SOURCE, api_key=key)[0] for key in ("one", "vier", "# two", "é", "", None)]
        assert statuses == [200, 200, 403, 403, 400, 400]
        assert LibreTranslateAPI(process.url, "drei").translate(SOURCE, "en", "art") == EXPECTED
        assert "cannot listen" in run_cli_expecting_error(
            "serve", "--model", TOY_MODEL, "--port", urlsplit(process.url).port
        )
    assert process.log == ""
    keys.write_text("\n")
    assert "contains no API keys" in run_cli_expecting_error("serve", "--model", TOY_MODEL, "--api-keys", keys)
    assert "both translate en to art" in run_cli_expecting_error("serve", "--model", TOY_MODEL, "--model", TOY_MODEL)
