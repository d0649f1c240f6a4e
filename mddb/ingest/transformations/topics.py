"""English words that point to a topic. One that ends in `*` stands for all that begin so."""

TOPICS = {
    "sports": "football soccer basketball baseball tennis cricket rugby hockey golf athlet* "
    "olympic* championship* tournament* league* stadium* coach* referee* goalkeeper* striker* "
    "playoff* semifinal* medal* marathon* scored innings teammate*",
    "politics": "government* parliament* election* voter* voting senat* congress president* "
    "minister* democra* republican* legislat* politic* diplomat* referendum* ballot* lawmaker* "
    "coalition* treaty sanctions constitution* governor* mayor*",
    "finance": "bank banks banking investor* investment* stocks shareholder* dividend* revenue* "
    "profit* inflation econom* financ* mortgage* loan* tax taxes budget* earnings debt* currenc* "
    "recession* quarterly invoice* pension*",
    "health": "patient* doctor* hospital* disease* symptom* treatment* therap* vaccin* cancer* "
    "infection* medic* diagnos* surgery surgeon* clinic* nurse* drug* virus* blood diabet* "
    "chronic health* physician*",
    "science": "scien* research* experiment* laborator* physics physicist* chemi* biolog* "
    "molecul* hypothes* quantum genom* particle* telescope* galax* astronom* species neuro* "
    "fossil* protein* spacecraft*",
    "computing": "software computer* database* server* programm* algorithm* compiler* linux "
    "python javascript internet browser* sql api cpu encrypt* debug* http developer* processor* "
    "bytes cache* runtime",
    "law": "court courts judge judges lawsuit* attorney* lawyer* plaintiff* defendant* verdict* "
    "jury prosecut* legal* statute* convict* litigat* copyright* patent* liabilit* criminal* "
    "testimony",
    "food": "recipe* cook cooking cooked bake baked baking oven ingredient* flour butter sugar "
    "garlic onion* sauce* restaurant* chef* cuisine* dessert* tablespoon* teaspoon* cheese* soup* "
    "salad* delicious",
    "travel": "travel* touris* hotel* flight* airport* airline* vacation* holiday* passport* "
    "itinerar* sightseeing resort* cruise* luggage beach* hostel* excursion*",
    "arts": "music* album* concert* song* singer* orchestra* film* movie* actor* actress* "
    "theatre* theater* painting* painter* museum* galler* novelist* poet* sculpt* exhibition* "
    "opera ballet",
    "weather": "weather forecast* rain rainfall snow snowfall storm* hurricane* tornado* flood* "
    "drought* temperatures climate* humidity sunny cloudy winds thunder* heatwave* celsius "
    "fahrenheit",
    "education": "school* student* teacher* universit* college* classroom* curricul* exam exams "
    "educat* lecture* professor* tuition pupil* scholarship* homework semester* graduat*",
}
