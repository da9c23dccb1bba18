import pytest

from bot.domain.cards import Voice
from bot.errors import LanguageUnspoken
from bot.providers.speech.languages import stretches
from bot.providers.speech.voices import cast

LINDA = Voice(name="en_US-ljspeech-medium", pace=1.1)


@pytest.mark.parametrize(
    ("text", "expected", "languages"),
    [
        ("Café au lait for Éowyn and José.", "en", "en"),
        ("Ciao!", "en", "en"),
        ("La la la.", "en", "en"),
        ("Los Angeles, El Paso, Las Vegas.", "en", "en"),
        ("Bonjour, mon ami. The ferry is late and you are wet.", "en", "en"),
        ("Oh well (ツ), it is π times r.", "en", "en"),
        ("こんにちは、Alice。元気ですか？", "en", "ja"),
        ("请进。", "en", "zh"),
        ("東京", "ja", "ja"),
        ("들어와요.", "en", "ko"),
        ("Привет, Alice. Как дела?", "en", "ru"),
        ("Привіт, як ти?", "en", "uk"),
        ("این خانه است", "en", "fa"),
        ("Die Fähre ist spät.", "en", "de"),
        ("Hola, ¿cómo estás?", "en", "es"),
        ("Entrez, je vous prie.", "en", "fr"),
        ("Olá, você está bem?", "en", "pt"),
        ("Dzień dobry, wejdź.", "en", "pl"),
        ("Hallo.", "de", "de"),
        ("Come in and sit by the fire.", "de", "en"),
        ("Ma olen siin ja sa oled seal.", "et", "et"),
        ("She said ありがとう to me.", "en", "en ja en"),
        ("I know the way. Weißt du, was meine Mutter sagte? She never said.", "en", "en de en"),
        ("ሰላም ነው", "en", "und"),
        ("Labas rytas, kaip šiandien jūs gyvenate, bičiuli?", "en", "und"),
    ],
)
def test_the_language_of_each_stretch(text, expected, languages):
    assert [code for code, _ in stretches(text, [expected])] == languages.split()


def test_a_stand_in_says_what_a_voice_cannot():
    assert cast("Sit down. Привет, как ты?", LINDA, None) == [
        (LINDA, "Sit down. "),
        (Voice(name="ru_RU-irina-medium", pace=1.1), "Привет, как ты?"),
    ]
    alloy, bella = (Voice(engine="remote", name=name) for name in ("alloy", "af_bella"))
    assert cast("Привет.", alloy, None) == [(alloy, "Привет.")]
    assert cast("Привет.", bella, None) == [(Voice(name="ru_RU-irina-medium"), "Привет.")]
    with pytest.raises(LanguageUnspoken, match="at most 3"):
        cast("Γεια σου. Привет. 들어와요. שלום לך.", LINDA, None)
