"""Small annotation files in each format. The first three hold the same labels."""

import json

BOXES = [("person", 20, 10, 60, 90), ("motorbike", 100, 40, 180, 80)]

COCO = json.dumps(
    {
        "info": {"year": 2020},
        "images": [{"id": 7, "file_name": "street.png", "width": 200, "height": 100}],
        "categories": [{"id": at, "name": box[0]} for at, box in enumerate(BOXES)],
        "annotations": [
            {"id": at, "image_id": 7, "category_id": at, "bbox": [x0, y0, x1 - x0, y1 - y0]}
            for at, (_, x0, y0, x1, y1) in enumerate(BOXES)
        ],
    }
)
VOC = (
    "<annotation><filename>street.png</filename><segmented>1</segmented>"
    "<size><width>200</width><height>100</height></size>"
    + "".join(
        f"<object><name>{name}</name><bndbox><xmin>{x0}</xmin><ymin>{y0}</ymin>"
        f"<xmax>{x1}</xmax><ymax>{y1}</ymax></bndbox></object>"
        for name, x0, y0, x1, y1 in BOXES
    )
    + "</annotation>"
)
CVAT = (
    '<annotations><version>1.1</version><image name="street.png" width="200" height="100">'
    + "".join(
        f'<box label="{name}" xtl="{x0}" ytl="{y0}" xbr="{x1}" ybr="{y1}"/>'
        for name, x0, y0, x1, y1 in BOXES
    )
    + "</image></annotations>"
)
BOX_TABLE = "filename,width,height,class,xmin,ymin,xmax,ymax\n" + "".join(
    f"street.png,200,100,{','.join(map(str, box))}\n" for box in BOXES
)


def result(id, kind, **value):
    return {"id": id, "type": kind, "from_name": kind, "to_name": "image", "value": value}


def task(data, *results):
    return json.dumps([{"id": 1, "data": data, "annotations": [{"result": list(results)}]}])


LABEL_STUDIO = task(
    {"image": "/data/upload/3/0a1b2c3d-street.png", "city": "Graz"},
    result("a", "rectanglelabels", x=10, y=10, width=20, height=80, rectanglelabels=["person"]),
    result(
        "b", "polygonlabels", points=[[50, 40], [90, 40], [70, 80]], polygonlabels=["motorbike"]
    ),
    result("a", "choices", choices=["walking"]),
    result("c", "rating", rating=4),
    {"type": "relation", "from_id": "b", "to_id": "a", "direction": "left", "labels": ["owns"]},
)
CVAT_VIDEO = """<annotations><meta><task><name>t</name><source>clip.mp4</source>
<original_size><width>200</width><height>100</height></original_size></task></meta>
<track id="0" label="dog">
<box frame="0" outside="0" xtl="0" ytl="0" xbr="20" ybr="50">
<attribute name="age">3</attribute></box>
<box frame="20" outside="0" xtl="180" ytl="0" xbr="200" ybr="50"/>
<box frame="30" outside="1" xtl="180" ytl="0" xbr="200" ybr="50"/>
</track><track id="1" label="bench"><polygon frame="0" points="90,60;110,60;100,90"/>
<polygon frame="39" points="90,60;110,60;100,90"/></track></annotations>"""

_MAN = {"object_id": 1, "name": "man", "x": 10, "y": 10, "w": 100, "h": 300}
_HAT = {"object_id": 2, "names": ["hat"], "x": 30, "y": 10, "w": 40, "h": 30, "attributes": ["red"]}
GENOME = json.dumps(
    [
        {
            "image_id": 5,
            "relationships": [{"predicate": "WEARS", "subject": _MAN, "object": _HAT}],
            "regions": [{"phrase": "a tall man", "x": 0, "y": 0, "width": 200, "height": 400}],
        }
    ]
)
RTTM = """SPKR-INFO talk 1 <NA> <NA> <NA> unknown ann <NA> <NA>
SPEAKER talk 1 0.5 1.25 <NA> <NA> ann <NA> <NA>
SPEAKER talk 1 2 1 <NA> <NA> bob 0.8 <NA>
"""
ELAN = """<ANNOTATION_DOCUMENT><HEADER>
<MEDIA_DESCRIPTOR MEDIA_URL="file:///Users/x/talk.wav" MIME_TYPE="audio/x-wav" TIME_ORIGIN="1000"/>
</HEADER><TIME_ORDER><TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="0"/><TIME_SLOT TIME_SLOT_ID="t2"/>
<TIME_SLOT TIME_SLOT_ID="t3" TIME_VALUE="2000"/></TIME_ORDER>
<TIER TIER_ID="A" PARTICIPANT="Zoé" LINGUISTIC_TYPE_REF="u"><ANNOTATION>
<ALIGNABLE_ANNOTATION ANNOTATION_ID="a1" TIME_SLOT_REF1="t1" TIME_SLOT_REF2="t3">
<ANNOTATION_VALUE>good morning</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="words" PARENT_REF="A"><ANNOTATION>
<ALIGNABLE_ANNOTATION ANNOTATION_ID="a2" TIME_SLOT_REF1="t1" TIME_SLOT_REF2="t2">
<ANNOTATION_VALUE>good</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION><ANNOTATION>
<ALIGNABLE_ANNOTATION ANNOTATION_ID="a3" TIME_SLOT_REF1="t2" TIME_SLOT_REF2="t3">
<ANNOTATION_VALUE>morning</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="morphs" PARENT_REF="words"><ANNOTATION>
<REF_ANNOTATION ANNOTATION_ID="a5" ANNOTATION_REF="a3" PREVIOUS_ANNOTATION="a4">
<ANNOTATION_VALUE>ing</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION><ANNOTATION>
<REF_ANNOTATION ANNOTATION_ID="a4" ANNOTATION_REF="a3"><ANNOTATION_VALUE>morn</ANNOTATION_VALUE>
</REF_ANNOTATION></ANNOTATION></TIER></ANNOTATION_DOCUMENT>"""
CGIF = """/* A textbook example. */ [Go: *x] [Person: John] [City: "New York"]
(Agnt ?x John) (Dest ?x "New York") (Inst ?x [Bus]) ~[[Dog: *d] (Agnt ?x ?d)]"""
MPEG7 = """<Mpeg7 xmlns="urn:mpeg:mpeg7:schema:2001"
xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"><Description xsi:type="ContentEntityType">
<MultimediaContent xsi:type="VideoType"><Video><MediaInformation><MediaProfile><MediaFormat>
<VisualCoding><Frame width="200" height="100"/></VisualCoding></MediaFormat><MediaInstance>
<MediaLocator><MediaUri>file:/C:/My%20Films/clip.mp4</MediaUri></MediaLocator></MediaInstance>
</MediaProfile></MediaInformation>
<Semantic><Label><Name/></Label>
<SemanticBase xsi:type="AgentObjectType" id="ann"><Label><Name>Ann</Name></Label>
<Agent xsi:type="PersonType"/></SemanticBase>
<SemanticBase xsi:type="EventType" id="race"><Label><Name>Race</Name></Label>
<Relation type="urn:mpeg:mpeg7:cs:SemanticRelationCS:2001:agent" target="#ann" strength="0.5"/>
</SemanticBase></Semantic>
<MediaTime><MediaTimePoint>T10:00:00</MediaTimePoint><MediaDuration>PT4S</MediaDuration></MediaTime>
<TemporalDecomposition><VideoSegment id="one">
<TextAnnotation><KeywordAnnotation><Keyword>start</Keyword></KeywordAnnotation></TextAnnotation>
<MediaTime><MediaTimePoint>T10:00:00:5F25</MediaTimePoint><MediaDuration>PT1S5N25F</MediaDuration>
</MediaTime><VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>3</YDCCoeff></VisualDescriptor>
</VideoSegment><VideoSegment id="two"><MediaTime><MediaRelTimePoint>PT2S</MediaRelTimePoint>
<MediaIncrDuration mediaTimeUnit="PT1N25F">50</MediaIncrDuration></MediaTime>
<SpatioTemporalDecomposition>
<StillRegion><Relation type="urn:x:depicts" target="#ann"/>
<SpatialLocator><Polygon><Coords>20 40 -20 10 0 80</Coords></Polygon></SpatialLocator></StillRegion>
<VideoText><SpatioTemporalMask><SubRegion><ParameterTrajectory><InitialRegion>
<Box>100 40 180 80</Box></InitialRegion></ParameterTrajectory></SubRegion></SpatioTemporalMask>
<Text>Finish</Text></VideoText>
</SpatioTemporalDecomposition></VideoSegment></TemporalDecomposition>
</Video></MultimediaContent></Description></Mpeg7>"""
TABLE = (
    "file,genre,Year Made,rating,code\nsongs/a.ogg,Café,1999,4.5,007\nsongs/b.ogg,pop,1200,3,12\n"
)
