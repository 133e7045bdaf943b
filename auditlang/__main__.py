from auditlang.cli.main import main

main()
