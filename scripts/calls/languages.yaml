# Model-written commands in other languages than English, for schemas that are in English.
# An action has its command, its negation, its infinitive and its past, each with {} for the thing.
# In a frame, {0} to {3} are those four. The things and actions are those of domains.yaml.

de:
  commands: ["{0}", "{0}", "bitte {0}", "{2}", "kannst du {2}?", "ich möchte {2}", "vergiss nicht, {0}", "danke, {0}", "nein, {0}"]
  statements: ["{1}", "bitte {1}", "nicht {2}", "du sollst nicht {2}", "ich will nicht {2}", "habe ich {3}?", "hast du {3}?", "ich habe schon {3}", "danke, dass du {3} hast", "wer hat {3}?", "er sagte: {0}", "soll ich {2}?", "ich werde selbst {2}"]
  things: {alarm: den Wecker, timer: den Timer, reminder: die Erinnerung, meeting: die Besprechung, note: die Notiz, message: die Nachricht, email: die E-Mail, call: den Anruf, song: das Lied, podcast: den Podcast, light: das Licht, heating: die Heizung, door: die Tür, flight: den Flug, workout: das Training, invoice: die Rechnung}
  actions:
    create: ["erstelle {}", "erstelle {} nicht", "{} erstellen", "{} erstellt"]
    delete: ["lösche {}", "lösche {} nicht", "{} löschen", "{} gelöscht"]
    list: ["zeig mir {}", "zeig mir {} nicht", "{} anzeigen", "{} angezeigt"]
    update: ["ändere {}", "ändere {} nicht", "{} ändern", "{} geändert"]
    postpone: ["verschiebe {}", "verschiebe {} nicht", "{} verschieben", "{} verschoben"]
    start: ["starte {}", "starte {} nicht", "{} starten", "{} gestartet"]
    stop: ["beende {}", "beende {} nicht", "{} beenden", "{} beendet"]
    pause: ["pausiere {}", "pausiere {} nicht", "{} anhalten", "{} angehalten"]
    resume: ["setze {} fort", "setze {} nicht fort", "{} fortsetzen", "{} fortgesetzt"]
    enable: ["schalte {} ein", "schalte {} nicht ein", "{} einschalten", "{} eingeschaltet"]
    disable: ["mach {} aus", "mach {} nicht aus", "{} ausschalten", "{} ausgeschaltet"]
    open: ["öffne {}", "öffne {} nicht", "{} öffnen", "{} geöffnet"]
    play: ["spiel {} ab", "spiel {} nicht ab", "{} abspielen", "{} abgespielt"]
    skip: ["überspringe {}", "überspringe {} nicht", "{} überspringen", "{} übersprungen"]
    send: ["schick {}", "schick {} nicht", "{} senden", "{} geschickt"]
    read: ["lies {} vor", "lies {} nicht vor", "{} vorlesen", "{} vorgelesen"]
    reply: ["beantworte {}", "beantworte {} nicht", "{} beantworten", "{} beantwortet"]
    decline: ["lehne {} ab", "lehne {} nicht ab", "{} ablehnen", "{} abgelehnt"]
    book: ["buche {}", "buche {} nicht", "{} buchen", "{} gebucht"]
es:
  commands: ["{0}", "{0}", "{0}, por favor", "{2}", "¿puedes {2}?", "quiero {2}", "no olvides {2}", "gracias, ahora {0}", "no, {0}"]
  statements: ["{1}", "por favor {1}", "no hace falta {2}", "no quiero {2}", "¿he {3}?", "¿has {3}?", "ya he {3}", "gracias por {2}", "¿quién ha {3}?", "ella dijo: {0}", "¿debería {2}?", "voy a {2} yo mismo"]
  things: {alarm: la alarma, timer: el temporizador, reminder: el recordatorio, meeting: la reunión, note: la nota, message: el mensaje, email: el correo, call: la llamada, song: la canción, podcast: el pódcast, light: la luz, heating: la calefacción, door: la puerta, flight: el vuelo, workout: el entrenamiento, invoice: la factura}
  actions:
    create: ["crea {}", "no crees {}", "crear {}", "creado {}"]
    delete: ["borra {}", "no borres {}", "eliminar {}", "borrado {}"]
    list: ["muéstrame {}", "no me muestres {}", "mostrar {}", "mostrado {}"]
    update: ["cambia {}", "no cambies {}", "modificar {}", "cambiado {}"]
    postpone: ["pospón {}", "no pospongas {}", "aplazar {}", "pospuesto {}"]
    start: ["inicia {}", "no inicies {}", "empezar {}", "iniciado {}"]
    stop: ["termina {}", "no termines {}", "detener {}", "detenido {}"]
    pause: ["pausa {}", "no pauses {}", "pausar {}", "pausado {}"]
    resume: ["reanuda {}", "no reanudes {}", "continuar {}", "reanudado {}"]
    enable: ["enciende {}", "no enciendas {}", "activar {}", "encendido {}"]
    disable: ["apaga {}", "no apagues {}", "desactivar {}", "apagado {}"]
    open: ["abre {}", "no abras {}", "abrir {}", "abierto {}"]
    play: ["pon {}", "no pongas {}", "reproducir {}", "puesto {}"]
    skip: ["salta {}", "no saltes {}", "saltar {}", "saltado {}"]
    send: ["envía {}", "no envíes {}", "mandar {}", "enviado {}"]
    read: ["léeme {}", "no leas {}", "leer {}", "leído {}"]
    reply: ["contesta {}", "no contestes {}", "responder {}", "contestado {}"]
    decline: ["rechaza {}", "no rechaces {}", "rechazar {}", "rechazado {}"]
    book: ["reserva {}", "no reserves {}", "reservar {}", "reservado {}"]
fr:
  commands: ["{0}", "{0}", "{0}, s'il te plaît", "{2}", "peux-tu {2} ?", "je veux {2}", "n'oublie pas de {2}", "merci de {2}", "non, {0}"]
  statements: ["{1}", "surtout {1}", "inutile de {2}", "je ne veux pas {2}", "est-ce que j'ai {3} ?", "as-tu {3} ?", "j'ai déjà {3}", "merci d'avoir {3}", "qui a {3} ?", "il a dit : {0}", "devrais-je {2} ?", "je vais {2} moi-même"]
  things: {alarm: le réveil, timer: le minuteur, reminder: le rappel, meeting: la réunion, note: la note, message: le message, email: le courriel, call: l'appel, song: la chanson, podcast: le podcast, light: la lumière, heating: le chauffage, door: la porte, flight: le vol, workout: la séance de sport, invoice: la facture}
  actions:
    create: ["crée {}", "ne crée pas {}", "créer {}", "créé {}"]
    delete: ["supprime {}", "ne supprime pas {}", "annuler {}", "supprimé {}"]
    list: ["montre-moi {}", "ne montre pas {}", "afficher {}", "affiché {}"]
    update: ["modifie {}", "ne modifie pas {}", "changer {}", "modifié {}"]
    postpone: ["reporte {}", "ne reporte pas {}", "repousser {}", "reporté {}"]
    start: ["lance {}", "ne lance pas {}", "démarrer {}", "lancé {}"]
    stop: ["arrête {}", "n'arrête pas {}", "terminer {}", "arrêté {}"]
    pause: ["mets {} en pause", "ne mets pas {} en pause", "suspendre {}", "mis {} en pause"]
    resume: ["reprends {}", "ne reprends pas {}", "reprendre {}", "repris {}"]
    enable: ["allume {}", "n'allume pas {}", "activer {}", "allumé {}"]
    disable: ["éteins {}", "n'éteins pas {}", "désactiver {}", "éteint {}"]
    open: ["ouvre {}", "n'ouvre pas {}", "ouvrir {}", "ouvert {}"]
    play: ["joue {}", "ne joue pas {}", "écouter {}", "joué {}"]
    skip: ["passe {}", "ne saute pas {}", "sauter {}", "sauté {}"]
    send: ["envoie {}", "n'envoie pas {}", "envoyer {}", "envoyé {}"]
    read: ["lis-moi {}", "ne lis pas {}", "lire {}", "lu {}"]
    reply: ["réponds à {}", "ne réponds pas à {}", "accepter {}", "répondu à {}"]
    decline: ["refuse {}", "ne refuse pas {}", "rejeter {}", "refusé {}"]
    book: ["réserve {}", "ne réserve pas {}", "réserver {}", "réservé {}"]
it:
  commands: ["{0}", "{0}", "{0} per favore", "puoi {2}?", "voglio {2}", "non dimenticare di {2}"]
  statements: ["non {2}", "non {2}", "non serve {2}", "ho {3}?", "hai {3}?", "ho già {3}", "grazie per aver {3}", "lui ha detto: {0}"]
  things: {alarm: la sveglia, timer: il timer, reminder: il promemoria, message: il messaggio, call: la chiamata, song: la canzone, light: la luce, door: la porta}
  actions:
    create: ["crea {}", "", "impostare {}", "creato {}"]
    delete: ["cancella {}", "", "eliminare {}", "cancellato {}"]
    list: ["mostrami {}", "", "mostrare {}", "mostrato {}"]
    start: ["avvia {}", "", "avviare {}", "avviato {}"]
    stop: ["ferma {}", "", "interrompere {}", "fermato {}"]
    enable: ["accendi {}", "", "accendere {}", "acceso {}"]
    disable: ["spegni {}", "", "spegnere {}", "spento {}"]
    open: ["apri {}", "", "aprire {}", "aperto {}"]
    play: ["riproduci {}", "", "suonare {}", "riprodotto {}"]
    send: ["invia {}", "", "mandare {}", "inviato {}"]
ru:
  commands: ["{0}", "{0}", "{0}, пожалуйста", "можешь {2}?", "я хочу {2}", "не забудь {2}"]
  statements: ["{1}", "{1}", "я не хочу {2}", "я {3}?", "ты {3}?", "я уже {3}", "спасибо, что {3}", "он сказал: {0}"]
  things: {alarm: будильник, timer: таймер, reminder: напоминание, message: сообщение, call: звонок, song: песню, light: свет, door: дверь}
  actions:
    create: ["создай {}", "не создавай {}", "поставить {}", "создал {}"]
    delete: ["удали {}", "не удаляй {}", "отменить {}", "удалил {}"]
    list: ["покажи {}", "не показывай {}", "показать {}", "показал {}"]
    start: ["запусти {}", "не запускай {}", "начать {}", "запустил {}"]
    stop: ["останови {}", "не останавливай {}", "завершить {}", "остановил {}"]
    enable: ["включи {}", "не включай {}", "включить {}", "включил {}"]
    disable: ["выключи {}", "не выключай {}", "выключить {}", "выключил {}"]
    open: ["открой {}", "не открывай {}", "открыть {}", "открыл {}"]
    play: ["сыграй {}", "не играй {}", "воспроизвести {}", "сыграл {}"]
    send: ["отправь {}", "не отправляй {}", "отправить {}", "отправил {}"]
hi:
  commands: ["{0}", "{0}", "कृपया {0}", "मुझे {2} है", "{2} मत भूलना", "धन्यवाद, अब {0}"]
  statements: ["{1}", "{1}", "मुझे {2} नहीं है", "क्या मैंने {3}?", "क्या तुमने {3}?", "मैंने पहले ही {3}", "किसने {3}?", "उसने कहा कि {0}"]
  things: {alarm: अलार्म, timer: टाइमर, reminder: रिमाइंडर, meeting: मीटिंग, message: संदेश, call: कॉल, song: गाना, light: बत्ती, door: दरवाज़ा}
  actions:
    create: ["{} बनाओ", "{} मत बनाओ", "{} सेट करना", "{} बनाया"]
    delete: ["{} हटाओ", "{} मत हटाओ", "{} रद्द करना", "{} हटाया"]
    list: ["{} दिखाओ", "{} मत दिखाओ", "{} देखना", "{} दिखाया"]
    update: ["{} बदलो", "{} मत बदलो", "{} बदलना", "{} बदला"]
    start: ["{} शुरू करो", "{} शुरू मत करो", "{} शुरू करना", "{} शुरू किया"]
    stop: ["{} समाप्त करो", "{} समाप्त मत करो", "{} खत्म करना", "{} समाप्त किया"]
    pause: ["{} रोको", "{} मत रोको", "{} पॉज़ करना", "{} रोका"]
    enable: ["{} चालू करो", "{} चालू मत करो", "{} चालू करना", "{} चालू किया"]
    disable: ["{} बंद करो", "{} बंद मत करो", "{} बंद करना", "{} बंद किया"]
    open: ["{} खोलो", "{} मत खोलो", "{} खोलना", "{} खोला"]
    play: ["{} बजाओ", "{} मत बजाओ", "{} चलाना", "{} बजाया"]
    send: ["{} भेजो", "{} मत भेजो", "{} भेजना", "{} भेजा"]
    read: ["{} पढ़ो", "{} मत पढ़ो", "{} पढ़ना", "{} पढ़ा"]
    reply: ["{} का जवाब दो", "{} का जवाब मत दो", "{} स्वीकार करना", "{} का जवाब दिया"]
zh:
  commands: ["{0}", "{0}", "请{0}", "帮我{0}", "你能{0}吗？", "别忘了{0}"]
  statements: ["不要{0}", "别{0}", "不用{0}", "我{0}了吗？", "你刚才{0}了吗？", "我已经{0}了", "谢谢你{0}", "他说：{0}"]
  things: {alarm: 闹钟, timer: 计时器, reminder: 提醒, meeting: 会议, message: 消息, call: 通话, song: 这首歌, light: 灯, door: 门}
  actions: {create: ["设置{}"], delete: ["删除{}"], list: ["显示{}"], update: ["修改{}"], start: ["开始{}"], stop: ["结束{}"], pause: ["暂停{}"], enable: ["打开{}"], disable: ["关掉{}"], play: ["播放{}"], send: ["发送{}"], read: ["读一下{}"]}
th:
  commands: ["{0}", "{0}", "ช่วย{0}หน่อย", "กรุณา{0}", "ฉันต้องการ{0}", "อย่าลืม{0}"]
  statements: ["อย่า{0}", "ไม่ต้อง{0}", "ห้าม{0}", "ฉัน{0}หรือยัง", "ใคร{0}", "ฉัน{0}ไปแล้ว", "ขอบคุณที่{0}", "เขาบอกว่า{0}"]
  things: {alarm: นาฬิกาปลุก, timer: ตัวจับเวลา, reminder: การเตือน, meeting: การประชุม, message: ข้อความ, call: การโทร, song: เพลง, light: ไฟ, door: ประตู}
  actions: {create: ["ตั้ง{}"], delete: ["ลบ{}"], list: ["แสดง{}"], update: ["เปลี่ยน{}"], start: ["เริ่ม{}"], stop: ["หยุด{}"], pause: ["พัก{}ชั่วคราว"], enable: ["เปิด{}"], disable: ["ปิด{}"], play: ["เล่น{}"], send: ["ส่ง{}"], read: ["อ่าน{}"]}
