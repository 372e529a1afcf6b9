from . import adadelta as adadelta
from . import attention as attention
from . import edit_lattice as edit_lattice
from . import gru as gru
from . import lstm as lstm
from . import recall as recall
from . import votes as votes

def note_saving(seconds: float) -> None: ...
def are_worth_loading() -> bool: ...
