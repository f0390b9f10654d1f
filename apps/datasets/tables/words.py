"""What column headings mean, in the languages of coal mining."""

import re
import unicodedata
from functools import lru_cache

HEADINGS = {
    "time": """time date datetime timestamp tstamp ts dt dateandtime timedate timestring timems localtime utc utctime
        timeutc datetimeutc timestamputc eventtime sampletime logtime readingtime recordedat measuredat epoch epochms
        unixtime sourcetimestamp clock timeofday 时间 日期 日期时间 時間 时刻 时间戳 监测时间 采集时间 数据时间 记录时间
        采样时间 统计时间 czas data dataiczas dataigodzina czaspomiaru datapomiaru zeit datum uhrzeit zeitstempel
        datumzeit datumuhrzeit zeitpunkt время дата датавремя датаивремя час fecha fechahora fechayhora tiempo
        horodatage dateheure temps datahora dataora cas tarih zaman waktu tanggal thoigian ngay""",
    "start": """start starttime begin begintime from intervalstart periodstart startdate startdatetime 开始时间 起始时间
        开始时刻 统计开始时间 od poczatek von beginn начало inicio desde debut""",
    "end": """end endtime to until intervalend periodend enddate enddatetime 结束时间 终止时间 结束时刻 统计结束时间
        do koniec bis ende конец окончание fin hasta""",
    "max_time": """maxtime timeofmax timeofmaximum maximumtime maxat timemax peaktime 最大值时间 最大值时刻 最大时刻
        最大值出现时间 czasmax czasmaksimum zeitmax времямаксимума""",
    "min_time": """mintime timeofmin timeofminimum minimumtime minat timemin 最小值时间 最小值时刻 最小时刻
        最小值出现时间 czasmin czasminimum zeitmin времяминимума""",
    "year": "year yr yyyy 年 年份 rok jahr год ano annee",
    "month": "month mon 月 月份 miesiac monat месяц mes mois",
    "day": "day dd 日 dzien tag день dia jour",
    "hour": "hour hr hh 时 小时 godzina godz stunde часы hora heure ora saat jam",
    "minute": "minute minutes 分 分钟 minuta минута минуты minuto",
    "second": "second seconds sec ss 秒 sekunda sekunde секунда секунды segundo seconde",
    "millisecond": "millisecond milliseconds ms msec millis millitm 毫秒",
    "tag": """tag tagname tagid tagpath path sensor sensorid sensortag sensorno sensorcode varname variable point
        pointid pointname pointcode channel signal item itemid device deviceid node nodeid station stationid code id
        instrument detector metric field tube tubeno samplepoint monitor tagnumber sensornumber
        测点编号 测点编码 测点号 测点 点号 传感器编号 传感器 设备编号 编号 位号 czujnik
        idczujnika nrczujnika symbol punkt kanal messstelle messpunkt sensornr kennung датчик тег кодадатчика
        канал точка etiqueta codigo punto capteur cidlo snimac""",
    "name": """name sensorname description descriptor place location position area 安装位置 安装地点 测点名称 名称 地点
        位置 测点位置 监测地点 传感器名称 nazwa opis lokalizacja miejsce bezeichnung beschreibung ort standort
        название наименование место описание nombre ubicacion descripcion nom lieu emplacement""",
    "kind": """kind type sensortype gas parameter quantity measurand 类型 传感器类型 测点类型 监测类型 种类 typ rodzaj
        gaz parametr art messgrosse тип параметр газ tipo parametro""",
    "unit": """unit units uom eu engunits engunit engineeringunits 单位 jednostka jedn einheit единица единицы едизм
        единицаизмерения unidad unidades unite unidade jednotka birim satuan""",
    "value": """value values val varvalue valuey reading measurement measuredvalue result pv concentration floatvalue
        scaledvalue engvalue euvalue processvalue currentvalue sensorvalue 采集值 监测数据 实时数据 读数 数据值
        监测值 数值 值 测量值 实时值 当前值 浓度 测点值 检测值 wartosc pomiar odczyt stezenie wert messwert значение
        показание показания концентрация valor lectura medida valeur mesure valore hodnota deger nilai""",
    "max": """max maximum maxvalue valuemax maximumvalue peak highest 最大值 最大 最高值 maks maksimum maksymalna
        wartoscmaksymalna maximalwert hochstwert макс максимум максимальное maximo maxima""",
    "mean": """mean avg average meanvalue avgvalue averagevalue valueavg 平均值 平均 均值 srednia sr wartoscsrednia
        mittelwert mittel durchschnitt среднее сред promedio media medio moyenne moy""",
    "min": """min minimum minvalue valuemin minimumvalue lowest 最小值 最小 最低值 minimalna wartoscminimalna
        minimalwert мин минимум минимальное minimo minima""",
    "quality": """isgood isvalid good
        quality qual q status state flag flags validity valid opcquality opcdaquality opcuaquality opcuastatus
        opcuastatuscode statuscode qualitycode dataquality dataintegrity ignitionquality sparkplugquality avevaquality
        wonderwarequality cdssstatus sts 状态 数据状态 测点状态 运行状态 质量 jakosc stan qualitat zustand качество
        статус состояние calidad estado qualite etat qualidade stav durum""",
    "warning": """highwarning warninghigh alarm1 预警上限 ostrzegawczy
        warning warn warninglevel warninglimit warningthreshold prealarm 预警 预警值 预警门限 ostrzezenie
        progostrzegawczy warnung voralarm warnwert предупреждение aviso advertencia avertissement""",
    "alarm": """highalarm alarmhigh alarm2 alarmowy
        alarm alarmlevel alarmlimit alarmthreshold limit threshold setpoint 报警 报警值 报警门限 报警上限
        progalarmowy prog grenzwert alarmwert авария тревога порог alarma alarme""",
    "zone": "timezone zone utcoffset tz 时区 strefaczasowa zeitzone часовойпояс zonahoraria",
    "falling": "falling direction",
    "hold_seconds": "holdseconds hold",
    "counter": "no nr n num number lp row rowid index idx seq record recordid unnamed0 序号 行号 номер пп",
    "ignore": """remark remarks comment comments note notes operator user shift checksum marker vvalue qualitydetail
        lowalarm alarmlow lowlimit highlimit range 断电值 复电值 量程 报警次数 断电次数
        count samples stddev std stdev duration weekday 备注 班次 值班人 持续时间 uwagi zmiana bemerkung kommentar
        schicht примечание смена observaciones comentario turno remarque""",
}
BRACKETS = re.compile(r"[(\[{【]([^()\[\]{}【】]*)[)\]}】]")


def clean(text: str) -> str:
    """A cell without the padding and quoting that spreadsheets put around text."""
    text = text.replace("\0", "").strip().strip("\ufeff\u200b")
    if quoted := re.fullmatch(r'=?"(.*)"|\'(\'*[-+=@].*|\d.*)', text):
        text = (quoted[1] or quoted[2] or "").strip()
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def plain(text: str) -> str:
    """Lower case, with no accents and no full-width forms."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("ł", "l"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter)).lower()


def fold(text: str) -> str:
    return re.sub(r"[\W_]+", "", plain(text))


# "Tag" is also German for a day; the later entry wins, and the layout sorts out that case.
_ROLES = {fold(word): role for role, words in HEADINGS.items() for word in words.split()}


@lru_cache(maxsize=20_000)
def role_of(heading: str) -> str:
    """What a heading says that its column holds, or "" if it says nothing that we know."""
    heading = unicodedata.normalize("NFKC", heading).strip()
    if heading in ("#", "№"):
        return "counter"
    return _ROLES.get(fold(heading)) or _ROLES.get(fold(BRACKETS.sub("", heading)), "")
