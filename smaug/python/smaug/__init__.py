"""A tiled DNN accelerator simulator.

    model = smaug.load("resnet50")
    sim = smaug.Simulator(model, smaug.Hardware("edge", {"array.rows": 64}))
    sim.report.total["cycles"]
    table = smaug.sweep(model, "edge", {"cores": [1, 2, 4]})

Graphs are built with SMAUG's API: `Graph`, `Tensor`, `nn`, `math` and `tensor`.
"""

from smaug import _core
from smaug import hpvm as hpvm
from smaug import math as math
from smaug import nn as nn
from smaug import plots as plots
from smaug import tensor as tensor
from smaug import tiling as tiling
from smaug._core import InputError as InputError
from smaug._core import InternalError as InternalError
from smaug._sweep import sweep as sweep
from smaug.control_flow import cond as cond
from smaug.control_flow import merge as merge
from smaug.control_flow import switch as switch
from smaug.enums import *  # noqa: F403
from smaug.graph import Graph as Graph
from smaug.graph import Quantization as Quantization
from smaug.graph import Tensor as Tensor
from smaug.graph import input_data as input_data
from smaug.graph import op as op
from smaug.graph import operators as operators
from smaug.hardware import Hardware as Hardware
from smaug.model import Model as Model
from smaug.model import Node as Node
from smaug.model import built_in_networks as built_in_networks
from smaug.model import load as load
from smaug.plan import NestPlan as NestPlan
from smaug.plan import OperandPlan as OperandPlan
from smaug.plan import Plan as Plan
from smaug.report import Report as Report
from smaug.report import result_keys as result_keys
from smaug.simulator import Simulator as Simulator
from smaug.simulator import VerificationError as VerificationError
from smaug.strategy import Buffering as Buffering
from smaug.strategy import Tiling as Tiling
from smaug.strategy import TilingProblem as TilingProblem
from smaug.strategy import strategies as strategies

__version__ = _core.version
