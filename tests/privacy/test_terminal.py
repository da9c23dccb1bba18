import zipfile

from tests.cli.process import run
from tests.privacy.traces import on_disk


async def test_the_policy_a_copy_and_erasure(data_dir, model, tmp_path):
    model.say("Zqxreply.", "Afresh.")
    lines = ["/persona create Zqxname | Zqxpast", "Zqxwords", "/memory add Zqxfact is true"]
    lines += ["/privacy policy", "/privacy export copy.zip", "/privacy erase", "yes"]
    lines += ["/play Maud", "Hello"]
    env = model.env | {"GREENROOM_DATA_DIR": str(data_dir)}
    env |= {"GREENROOM_EMBEDDING_BASE_URL": model.url, "GREENROOM_EMBEDDING_API_KEY": model.key}
    code, out, err = await run("play", lines=lines, cwd=tmp_path, env=env)
    assert code == 0 and "training" in out + err and "Erased. Stories deleted: 1." in out + err
    with zipfile.ZipFile(tmp_path / "copy.zip") as archive:
        copy = b"".join(map(archive.read, archive.namelist())).decode()
    assert all(each in copy for each in ("Zqxpast", "Zqxwords", "Zqxreply", "Zqxfact"))
    assert "Afresh." in out and "Zqx" not in model.replies[-1].text and not on_disk(data_dir)
