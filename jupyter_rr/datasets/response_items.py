"""Eight invented reading items in German and English, and phrases to answer them with.

A vertical bar separates interchangeable phrases.
"""

from typing import NamedTuple


class ReadingItem(NamedTuple):
    """An answer is one of `subjects` with one of `right` or `wrong`, and perhaps some `details`."""

    name: str
    question: str
    references: str
    subjects: str
    right: str
    wrong: str
    details: str


_ENGLISH_ITEMS = (
    ReadingItem(
        "Bees",
        "Why did the farmer put beehives in her orchard?",
        "The bees pollinate the blossoms, so the trees carry more fruit."
        "|She wants a bigger harvest.",
        "the bees|the insects|bees",
        "pollinate the blossoms|carry pollen to the flowers|help the trees grow fruit"
        "|make the harvest bigger",
        "make sweet honey|sting the thieves|look pretty in summer|eat the rotten leaves",
        "the trees carry more apples|the harvest gets better|each blossom needs pollen"
        "|the farmer sells more fruit|the orchard blooms in spring",
    ),
    ReadingItem(
        "Bridge",
        "Why was the old bridge closed?",
        "Rust had weakened the steel, so the bridge could collapse.|It was unsafe for traffic.",
        "the bridge|the structure|it",
        "was unsafe for traffic|had rust in the steel|could collapse|had dangerous cracks",
        "needed fresh paint|was too narrow for bicycles|was sold to a museum|looked ugly",
        "the steel was weak|heavy lorries damaged the beams|the engineers found rust"
        "|drivers were in danger|the traffic shook the pillars",
    ),
    ReadingItem(
        "Library",
        "What does the author of the letter want the library to do?",
        "The library should stay open longer in the evening.|People who work need later hours.",
        "the library|the reading room|it",
        "should stay open longer|should close later|needs longer hours|should open in the evening",
        "should buy new comics|needs softer chairs|should sell coffee|must lower its fees",
        "many people work late|pupils study in the evening|the doors close too early"
        "|workers arrive after six|the hours are short",
    ),
    ReadingItem(
        "Lighthouse",
        "Why did the keeper stay on the island during the storm?",
        "He had to keep the lamp burning to warn the ships.|The sailors depended on the light.",
        "he|the keeper|the old man",
        "had to warn the ships|kept the lamp burning|wanted to guide the sailors|guarded the light",
        "missed the last ferry|liked the loud thunder|was looking for his cat|hated the village",
        "the boats could hit the rocks|the sailors needed the signal|the light shows the coast"
        "|the ships were lost in the dark|the lamp needed oil",
    ),
    ReadingItem(
        "Market",
        "How did the town reduce the rubbish at its market?",
        "The sellers use returnable boxes with a deposit.|Plastic bags were banned.",
        "the sellers|the traders|they",
        "use returnable boxes|banned plastic bags|ask for a deposit|reuse the containers",
        "hired more cleaners|moved to another square|raised their prices|burned the waste",
        "the customers return the boxes|nobody gets plastic|people bring baskets"
        "|the deposit is paid back|the containers are washed",
    ),
    ReadingItem(
        "Sleep",
        "What advice does the article give to tired pupils?",
        "They should switch off screens before going to bed.|Bright light keeps the brain awake.",
        "pupils|teenagers|they",
        "should switch off their screens|should avoid phones in bed|need darkness before sleep"
        "|should put the tablet away",
        "should drink more cola|can skip breakfast|need shorter lessons|should run to school",
        "the light keeps them awake|the brain needs rest|bright displays disturb sleep"
        "|they fall asleep faster|the bed is for sleeping",
    ),
    ReadingItem(
        "Twins",
        "Why is Mara angry with her sister at the end of the story?",
        "Her sister read her diary and told the secret.|She broke a promise.",
        "her sister|the twin|she",
        "read her diary|told the secret|broke a promise|betrayed her trust",
        "took her jacket|won the race|forgot the birthday|ate the last cake",
        "the whole class knows the secret|the diary was private|she promised to keep quiet"
        "|the friends heard everything|the notebook was hidden",
    ),
    ReadingItem(
        "Wolves",
        "How did the return of the wolves change the valley?",
        "The wolves hunt the deer, so young trees can grow again.|The forest recovered.",
        "the wolves|the predators|they",
        "hunt the deer|let the young trees grow|helped the forest recover|chase the deer away",
        "scare the tourists|howl at the moon|dig deep caves|have thick grey fur",
        "fewer deer eat the shoots|the plants grow again|the forest gets thicker"
        "|young willows survive|the herds are smaller",
    ),
)

_GERMAN_ITEMS = (
    ReadingItem(
        "Bienen",
        "Warum stellt die Bäuerin Bienenstöcke in ihren Obstgarten?",
        "Die Bienen bestäuben die Blüten, sodass die Bäume mehr Früchte tragen."
        "|Sie will eine größere Ernte.",
        "die Bienen|die Insekten|Bienen",
        "bestäuben die Blüten|tragen Pollen zu den Blumen|sorgen für mehr Früchte"
        "|vergrößern die Ernte",
        "machen süßen Honig|stechen die Diebe|sehen im Sommer schön aus|fressen faule Blätter",
        "die Bäume tragen mehr Äpfel|die Ernte wird besser|jede Blüte braucht Pollen"
        "|die Bäuerin verkauft mehr Obst|der Garten blüht im Frühling",
    ),
    ReadingItem(
        "Brücke",
        "Warum wurde die alte Brücke gesperrt?",
        "Rost hat den Stahl geschwächt, die Brücke könnte einstürzen."
        "|Sie war für den Verkehr unsicher.",
        "die Brücke|die Konstruktion|sie",
        "war für den Verkehr unsicher|hatte Rost im Stahl|könnte einstürzen"
        "|hatte gefährliche Risse",
        "brauchte frische Farbe|war zu eng für Fahrräder|wurde an ein Museum verkauft|war hässlich",
        "der Stahl war schwach|schwere Laster beschädigten die Träger|die Ingenieure fanden Rost"
        "|die Fahrer waren in Gefahr|der Verkehr erschütterte die Pfeiler",
    ),
    ReadingItem(
        "Bücherei",
        "Was soll die Bücherei nach Meinung des Briefschreibers tun?",
        "Die Bücherei soll am Abend länger öffnen.|Wer arbeitet, braucht spätere Zeiten.",
        "die Bücherei|die Bibliothek|sie",
        "soll länger öffnen|soll später schließen|braucht längere Zeiten|soll am Abend offen sein",
        "soll neue Comics kaufen|braucht weichere Stühle|soll Kaffee verkaufen"
        "|muss die Gebühren senken",
        "viele Leute arbeiten lange|Schüler lernen am Abend|die Türen schließen zu früh"
        "|Berufstätige kommen erst spät|die Zeiten sind kurz",
    ),
    ReadingItem(
        "Leuchtturm",
        "Warum bleibt der Wärter während des Sturms auf der Insel?",
        "Er muss die Lampe brennen lassen, um die Schiffe zu warnen."
        "|Die Seeleute brauchen das Licht.",
        "er|der Wärter|der alte Mann",
        "muss die Schiffe warnen|lässt die Lampe brennen|will die Seeleute leiten"
        "|bewacht das Licht",
        "hat die letzte Fähre verpasst|mag den lauten Donner|sucht seine Katze|hasst das Dorf",
        "die Boote könnten die Felsen rammen|die Seeleute brauchen das Signal"
        "|das Licht zeigt die Küste|die Schiffe irren durch die Nacht|die Lampe braucht Öl",
    ),
    ReadingItem(
        "Markt",
        "Wie hat die Stadt den Müll auf ihrem Markt verringert?",
        "Die Verkäufer benutzen Dosen mit Pfand.|Tüten aus Plastik wurden verboten.",
        "die Verkäufer|die Händler|sie",
        "benutzen Dosen mit Pfand|haben Tüten aus Plastik verboten|verlangen Pfand"
        "|verwenden die Behälter mehrmals",
        "holen mehr Putzkräfte|ziehen auf einen anderen Platz|erhöhen die Preise"
        "|verbrennen den Abfall",
        "die Kunden bringen die Dosen zurück|niemand bekommt Plastik|die Leute nehmen Körbe mit"
        "|das Pfand wird erstattet|die Behälter werden gespült",
    ),
    ReadingItem(
        "Schlaf",
        "Was rät der Artikel müden Schülern?",
        "Sie sollen Bildschirme ausschalten, bevor sie ins Bett gehen."
        "|Helles Licht hält das Gehirn wach.",
        "die Schüler|Jugendliche|sie",
        "sollen die Bildschirme ausschalten|sollen Handys im Bett meiden"
        "|brauchen Dunkelheit vor dem Schlaf|sollen das Tablet weglegen",
        "sollen mehr Cola trinken|können das Frühstück auslassen|brauchen kürzere Stunden"
        "|sollen zur Schule rennen",
        "das Licht hält sie wach|das Gehirn braucht Ruhe|helle Geräte stören den Schlaf"
        "|sie schlafen schneller ein|das Bett ist zum Schlafen da",
    ),
    ReadingItem(
        "Wölfe",
        "Wie hat die Rückkehr der Wölfe das Tal verändert?",
        "Die Wölfe jagen die Hirsche, sodass junge Bäume wieder wachsen.|Der Wald erholt sich.",
        "die Wölfe|die Raubtiere|sie",
        "jagen die Hirsche|lassen junge Bäume wachsen|helfen dem Wald|vertreiben die Hirsche",
        "erschrecken die Touristen|heulen den Mond an|graben tiefe Höhlen|haben graues Fell",
        "weniger Hirsche fressen die Triebe|die Pflanzen wachsen wieder|der Wald wird dichter"
        "|junge Weiden überleben|die Herden sind kleiner",
    ),
    ReadingItem(
        "Zwillinge",
        "Warum ist Mara am Ende der Geschichte wütend auf ihre Schwester?",
        "Ihre Schwester hat das Tagebuch gelesen und das Geheimnis verraten."
        "|Sie hat ein Versprechen gebrochen.",
        "ihre Schwester|der Zwilling|sie",
        "hat ihr Tagebuch gelesen|hat das Geheimnis verraten|hat ein Versprechen gebrochen"
        "|hat ihr Vertrauen missbraucht",
        "hat ihre Jacke genommen|hat das Rennen gewonnen|hat den Geburtstag vergessen"
        "|hat den letzten Kuchen gegessen",
        "die ganze Klasse kennt das Geheimnis|das Tagebuch war privat|sie wollte schweigen"
        "|die Freunde haben alles gehört|das Heft war versteckt",
    ),
)

ITEMS = {"de": _GERMAN_ITEMS, "en": _ENGLISH_ITEMS}
#: The phrases that fit any item, by language.
OFF_TOPIC_CLAUSES = {
    "en": "that is my opinion|the text was boring|my uncle told me something similar"
    "|it says so in the second paragraph|we watched a film about this|I am not really sure"
    "|the picture looks funny|our teacher explained it yesterday",
    "de": "das ist meine Meinung|der Text war langweilig|mein Onkel erzählt so etwas oft"
    "|das steht im zweiten Absatz|wir haben einen Film darüber gesehen|ich bin mir nicht sicher"
    "|das Bild sieht lustig aus|unser Lehrer hat es gestern erklärt",
}
NON_ANSWERS = {"en": "I don't know|no idea|?", "de": "Ich weiß es nicht|keine Ahnung|?"}
CONJUNCTIONS = {"en": " and |, and |, because |, ", "de": " und |, und |, denn |, "}
