from .charts import degree_distribution as degree_distribution
from .charts import over_time as over_time
from .drawing import draw as draw
from .forces import layout as layout
from .pages import write_html as write_html
