import sys

from supar_eds.cmds.main import main

sys.exit(main())
