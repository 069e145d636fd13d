"""The words of times and durations that CLDR lacks.

An entry is `meaning: word, word`, and semicolons part the entries. A meaning is a row of the names
in `lexicon.MEANINGS`, of units and of numbers. Accents, spaces, hyphens and dots do not count.
"""

# In every language.
COMMON = """am: am; pm: pm; hour: h, hr, hrs, hours; minute: m, min, mins, minutes; day: d;
    second: s, sec, secs, seconds; ordinal: º, ª, °; oclock: h;
    zone: utc, gmt, cet, cest, bst, edt, cst, cdt, mst, mdt, pst, pdt, jst, aest"""

WORDS = {
    "en": """filler: the, of, on, in, a, an, about, around, approximately, exactly, sharp, by;
        for: for; at: at, @, around, about, by; oclock: o'clock, hours, hrs; and: and, &; 0: oh, o;
        after: past, after, from; before: before; to: to, till, til; range: from, between; 1: a, an,
        another, all, whole, entire, full, a whole, an entire, a full; filler: more;
        quarter: quarter, quarters; ordinal: st, nd, rd, th; fortnight: fortnight, fortnights;
        later: in, after, later, from now, hence; filler: time; ago: ago, earlier, back; this: this,
        current; next: next, following; last: last, previous; coming: coming, upcoming, this coming;
        recent: past, this past; now: right now; today night: tonight, tonite;
        yesterday night: last night; tomorrow: tmrw, tmr; today: later today; noon: midday,
        noontime; night: in the night; week: wk, wks; morning: early morning; year: yr, yrs;
        month: mos; september: sept; tuesday: tues; wednesday: weds; thursday: thur, thurs;
        zone: est, eastern, pacific, central time; someday: weekend, christmas, xmas, easter,
        new year, new year's, thanksgiving, halloween""",
    "de": """filler: der, die, das, den, dem, des, am, im, vom, etwa, ungefähr, circa, ca, genau,
        lang, punkt; for: für; at: um, gegen; oclock: uhr; after: nach, ab; to: vor; before: vor;
        range: von, zwischen; quarter: viertel; 3 quarter: dreiviertel; and half: einhalb;
        1.5: anderthalb; 1: ganze, ganzen, ganzes, ganzer, eine ganze, einen ganzen, ein ganzes;
        later: später, nach; this: diese, dieser, diesen, diesem, dieses; ordinal: ter, ten, te;
        next: nächste, nächster, nächsten, nächstes, folgenden, folgende; last: letzte, letzter,
        letzten, letztes, vorige, voriger, vorigen, voriges; coming: kommende, kommender, kommenden,
        kommendes; saturday: sonnabend; january: jänner; recent: vergangene, vergangener,
        vergangenen, vergangenes; noon: mittag, mittags, mittagszeit; morning: früh, in der früh,
        am morgen; night: in der nacht; hour: stündig; someday: wochenende, weihnachten,
        heiligabend, ostern, pfingsten, silvester, neujahr""",
    "es": """filler: el, la, los, de, del, en, por, día, unos, unas, en punto, aproximadamente;
        for: para, durante; at: a las, a la, las, a, al, sobre las, hacia las, para las;
        oclock: horas, hrs, hs; and: con; less: menos; to: para; after: después, a partir;
        before: antes; range: desde, entre; quarter: cuarto, cuartos; later: en, después, más tarde;
        1: todo el, toda la; ago: atrás; this: este, esta; next: próximo, próxima, siguiente;
        last: pasado, pasada, último, última, anterior; coming: que viene; ordinal: ro, do, er, o;
        morning: la mañana; midnight: medianoche; yesterday night: anoche; second: seg, segs;
        september: setiembre, sep; someday: fin de semana, navidad, nochebuena, nochevieja,
        pascua""",
    "fr": """filler: le, la, l, les, de, du, d, en, dans, environ, pile, précises; for: pour,
        pendant; at: à, vers; oclock: heure, heures; less: moins; after: après, à partir;
        before: avant; range: entre; quarter: quart, quarts; 1: toute la, tout le, toute l;
        day: journée, journées; year: année, années; later: d'ici, plus tard; this: ce, cet, cette;
        ordinal: er, e, ème; next: prochain, prochaine, suivant, suivante; last: dernier, dernière,
        passé, passée, précédent, précédente; tomorrow: lendemain; evening: soirée;
        morning: matinée; night: nuit; minute: mn; september: sep; fortnight: quinzaine;
        someday: week-end, noël, pâques""",
    "it": """filler: il, lo, la, l, di, del, della, dell, d, nel, al, circa, in punto, giorno;
        for: per; at: alle, all, le, a, verso le, alle ore, ore, per le; less: meno; to: alle, a;
        after: dopo, da; before: prima; range: dalle; quarter: quarto, quarti; half: mezz;
        half hour: mezzora; filler: intero, intera; 1: tutto il, tutta la, tutto l; day: giornata;
        later: fra, dopo; ago: fa; this: questo, questa, quest; next: prossimo, prossima, seguente,
        successivo; last: scorso, scorsa, passato, passata, ultimo, ultima, precedente;
        morning: mattino; today evening: stasera; today morning: stamattina, stamani;
        today night: stanotte; tomorrow morning: domattina; someday: fine settimana, weekend,
        natale, pasqua, capodanno""",
    "nl": """filler: de, het, op, van, in, ongeveer, precies, lang, hele, gehele, volle; for: voor;
        at: om, rond, tegen; oclock: uur, u; after: over, na, vanaf; to: voor; before: voor;
        range: tussen; quarter: kwart; 3 quarter: driekwart; 1.5: anderhalf, anderhalve;
        quarterhour: kwartier; 1 quarterhour: kwartier; hour: uren; 1 hour: uur; year: jaren;
        1 year: jaar; later: later; ago: geleden, ervoor; later: erna; this: deze, dit;
        next: volgende, volgend; last: vorige, vorig, laatste; ordinal: e, de, ste; coming: komende,
        komend, aanstaande, aankomende; recent: afgelopen; morning: 's morgens;
        today evening: vanavond; today morning: vanochtend, vanmorgen; today afternoon: vanmiddag;
        today night: vannacht; someday: weekend, kerst, pasen""",
    "pt": """filler: o, a, os, de, do, da, em, no, na, por, pela, dia, cerca, em ponto; for: para,
        durante; at: às, à, ao, pelas, por volta das, das, para as; oclock: horas, hora, hs;
        less: menos; to: para, pra; after: depois, após, a partir; before: antes; range: entre;
        quarter: quarto, quartos; 1: todo o, toda a; filler: inteiro, inteira; ago: atrás, faz;
        later: daqui a, dentro de, depois; this: este, esta, neste, nesta, deste, desta, esse, essa,
        nesse, nessa; next: próximo, próxima, seguinte; coming: que vem; second: seg; last: passado,
        passada, último, última, anterior; monday: segunda; tuesday: terça; wednesday: quarta;
        thursday: quinta; friday: sexta; someday: fim de semana, natal, páscoa""",
    "zh": """filler: 的, 个, 個, 在, 大约, 大約, 大概, 约, 左右, 整; oclock: 点, 點, 点钟, 點鐘, 时,
        時; and half: 个半, 個半; and: 零, 过; less: 差; quarter: 刻; quarterhour: 刻钟, 刻鐘;
        yearmark: 年; monthmark: 月; daymark: 日, 号, 號; hour: 时, 钟头, 鐘頭; minute: 分; day: 日;
        week: 星期, 礼拜, 禮拜; later: 后, 後, 以后, 之后; ago: 前, 以前, 之前; today: 今日;
        tomorrow: 明日; yesterday: 昨日; 3 day ago: 大前天; 3 day later: 大后天, 大後天;
        this week: 这, 这个, 這個, 本, 这周; next week: 下, 下个, 下個; last week: 上, 上个, 上個;
        this month: 这个月; next month: 下月; last month: 上月; sunday: 星期天, 周天, 礼拜天;
        today evening: 今晚; tomorrow evening: 明晚; yesterday evening: 昨晚; noon: 中午, 正午;
        today morning: 今早; tomorrow morning: 明早; morning: 早晨, 早; evening: 傍晚, 晚;
        night: 夜里, 半夜, 深夜; someday: 周末, 春节, 元旦, 圣诞""",
    "ja": """filler: の, に, 間, 頃, ごろ, 約; oclock: 時; yearmark: 年; monthmark: 月; daymark: 日;
        less: 前; month: ヶ月, ヵ月, カ月; week: 週; today night: 今夜, 今晩; today morning: 今朝;
        tomorrow: あした; later: 後; ago: 前""",
    "ko": """filler: 에, 쯤, 동안, 간, 약; oclock: 시; yearmark: 년; monthmark: 월; daymark: 일;
        less: 전; later: 후, 뒤; ago: 전; month: 달; morning: 새벽""",
    "ru": """filler: в, во, на, около, примерно, ровно; at: в, к; oclock: час, часа, часов;
        1 oclock: час; less: без; quarter: четверть, четверти; 1.5: полтора, полторы;
        half hour: полчаса; morning: утром; afternoon: днём; evening: вечером; night: ночью;
        ordinal: го, е, ое; filler: числа, года, г; ago: назад; wednesday: среду""",
    "uk": """filler: в, у, на, близько, року; at: о, об; oclock: годині, година; less: без;
        1.5: півтори, півтора; half hour: півгодини; morning: вранці; evening: ввечері""",
    "pl": """filler: w, we, na, przez, około, roku, r; at: o, o godzinie, godzina; after: po;
        quarter: kwadrans; 1 quarterhour: kwadrans; half: wpół do; 1.5: półtorej, półtora;
        today: dziś; ago: temu; wednesday: środę""",
    "cs": "filler: na, v, ve; at: v, ve; oclock: hodin, hodiny; half hour: půlhodiny",
    "sv": """filler: på, den, i, nu på; at: klockan, kl; after: över; to: i; quarter: kvart;
        1 quarterhour: kvart; half hour: halvtimme; today evening: ikväll; ordinal: e, a""",
    "da": """filler: på, den, om, i; at: klokken, kl; after: over; to: i; quarter: kvart;
        quarterhour: kvarter; 1.5: halvanden; today evening: i aften""",
    "no": """filler: på, den, om, i; at: klokken, klokka, kl; after: over; to: på; quarter: kvart;
        quarterhour: kvarter; 1.5: halvannen; half hour: halvtime; today evening: i kveld""",
    "ca": """filler: el, de, d, del, durant, dia; at: a les, a la, les; less: menys; this: aquest,
        aquesta""",
    "tr": "filler: de, da, te, ta, günü; at: saat; and half: buçuk, buçukta; later: sonra",
    "hi": "filler: को, के लिए; oclock: बजे; 1.5: डेढ़; 2.5: ढाई; half: आधा, आधे; later: बाद",
    "id": "filler: pada, hari, tanggal, selama; at: jam, pukul; and: lewat; less: kurang",
    "vi": "filler: vào, ngày; at: lúc; oclock: giờ; less: kém; and half: rưỡi; hour: tiếng",
    "ar": "filler: في, يوم, لمدة; at: الساعة; less: إلا; quarter: ربع, الربع; half: النصف",
}
# In these, "half eight" is half an hour before eight. In English it is half an hour after.
HALF_BEFORE = ("af", "cs", "da", "de", "et", "fi", "hu", "id", "is", "nl", "no", "pl", "sk", "sv")
