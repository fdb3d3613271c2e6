import sys

from plaintree.cli.main import main

sys.exit(main())
