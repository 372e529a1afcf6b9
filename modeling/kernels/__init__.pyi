from . import adadelta as adadelta
from . import attention as attention
from . import gru as gru
from . import lstm as lstm
