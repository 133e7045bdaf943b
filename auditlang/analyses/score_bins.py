from auditlang.analyses.frames import Frame

score_values = Frame.values
