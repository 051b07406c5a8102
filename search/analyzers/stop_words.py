"""Articles, conjunctions and the commonest prepositions and pronouns, by language.

The lists are short on purpose: a word dropped here can never be found, while a common word that is kept
merely scores little. The English one is the set that Lucene drops.
"""

_WORDS = {
    "english": """a an and are as at be but by for if in into is it no not of on or such that the their then
        there these they this to was will with""",
    "catalan": "a al als amb de del dels el els en es i la les o per que un una",
    "danish": "af at de den der det en er et for har i ikke med og om på som til",
    "dutch": "aan dat de die een en het in is met niet of om op te van voor zijn",
    "finnish": "ei että ja jos kuin mutta on ovat se tai",
    "french": """à au aux avec ce ces dans de des du elle en et il je la le les ne nous ou par pas pour que
        qui se sur un une vous""",
    "german": """als am an auch auf aus bei das dass dem den der des die ein eine einem einen einer eines er
        es für ich im in ist mit nicht oder sich sie sind und vom von wir zu zum zur""",
    "hungarian": "a az de egy és hogy meg nem vagy",
    "italian": """a al alla che con da dei del della delle di e è gli i il in la le lo nel nella non o per si
        su un una uno""",
    "norwegian": "av at de den det en er et for har i ikke med og om på som til å",
    "portuguese": "a ao aos as com da das de do dos e em na nas no nos o os ou para por que se um uma",
    "romanian": "al ca ce cu de din în la o pe sau se un",
    "russian": "а в во да для до же за и из или к как на не но о от по с со то у что",
    "spanish": "a al con de del el en es la las lo los o para por que se su un una y",
    "swedish": "att av de den det en ett för har i inte med och om på som till är",
    "turkish": "bir bu da de için ile ve veya",
}

STOP_WORDS = {language: frozenset(words.split()) for language, words in _WORDS.items()}
