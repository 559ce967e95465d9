-- The tables of the LDBC Social Network Benchmark. Companies and universities are views.
SET SCHEMA ldbc.public

CREATE ELEMENT TYPE Named (id INTEGER, name STRING)

CREATE GRAPH TYPE network (
  Person (id INTEGER, firstName STRING, lastName STRING, birthday INTEGER) KEY by_id (id),
  Message (id INTEGER, creationDate INTEGER, content STRING?, length INTEGER) KEY by_id (id),
  Post EXTENDS Message (language STRING?),
  Comment EXTENDS Message (),
  Forum (id INTEGER, title STRING),
  Tag EXTENDS Named (), TagClass EXTENDS Named (), Place EXTENDS Named (type STRING),
  Organisation EXTENDS Named (), Company EXTENDS Organisation (), University <: Organisation (),
  KNOWS (since INTEGER), LIKES (creationDate INTEGER), HAS_MEMBER (joinDate INTEGER),
  STUDY_AT (classYear INTEGER), WORK_AT (workFrom INTEGER),
  HAS_CREATOR, HAS_TAG, IS_LOCATED_IN, REPLY_OF, CONTAINER_OF, HAS_MODERATOR, HAS_INTEREST,
  IS_PART_OF, HAS_TYPE, IS_SUBCLASS_OF
)

CREATE GRAPH snb OF network (
  (Person) FROM person,
  (Post) FROM post,
  (Comment) FROM comment,
  (Forum) FROM forum,
  (Tag) FROM tag,
  (TagClass) FROM tagclass,
  (Place) FROM place,
  (Company) FROM company,
  (University) FROM university,
  (Comment)-[HAS_CREATOR]->(Person) FROM comment_hascreator_person r
    START NODES (Comment) FROM comment a JOIN ON a.id = r.src
    END NODES (Person) FROM person b JOIN ON r.dst = b.id,
  (Post)-[HAS_CREATOR]->(Person) FROM post_hascreator_person r
    START NODES (Post) FROM post a JOIN ON a.id = r.src
    END NODES (Person) FROM person b JOIN ON r.dst = b.id,
  (Comment)-[HAS_TAG]->(Tag) FROM comment_hastag_tag r
    START NODES (Comment) FROM comment a JOIN ON a.id = r.src
    END NODES (Tag) FROM tag b JOIN ON r.dst = b.id,
  (Post)-[HAS_TAG]->(Tag) FROM post_hastag_tag r
    START NODES (Post) FROM post a JOIN ON a.id = r.src
    END NODES (Tag) FROM tag b JOIN ON r.dst = b.id,
  (Forum)-[HAS_TAG]->(Tag) FROM forum_hastag_tag r
    START NODES (Forum) FROM forum a JOIN ON a.id = r.src
    END NODES (Tag) FROM tag b JOIN ON r.dst = b.id,
  (Comment)-[IS_LOCATED_IN]->(Place) FROM comment_islocatedin_place r
    START NODES (Comment) FROM comment a JOIN ON a.id = r.src
    END NODES (Place) FROM place b JOIN ON r.dst = b.id,
  (Post)-[IS_LOCATED_IN]->(Place) FROM post_islocatedin_place r
    START NODES (Post) FROM post a JOIN ON a.id = r.src
    END NODES (Place) FROM place b JOIN ON r.dst = b.id,
  (Person)-[IS_LOCATED_IN]->(Place) FROM person_islocatedin_place r
    START NODES (Person) FROM person a JOIN ON a.id = r.src
    END NODES (Place) FROM place b JOIN ON r.dst = b.id,
  (Company)-[IS_LOCATED_IN]->(Place) FROM company_islocatedin_place r
    START NODES (Company) FROM company a JOIN ON a.id = r.src
    END NODES (Place) FROM place b JOIN ON r.dst = b.id,
  (University)-[IS_LOCATED_IN]->(Place) FROM university_islocatedin_place r
    START NODES (University) FROM university a JOIN ON a.id = r.src
    END NODES (Place) FROM place b JOIN ON r.dst = b.id,
  (Comment)-[REPLY_OF]->(Comment) FROM comment_replyof_comment r
    START NODES (Comment) FROM comment a JOIN ON a.id = r.src
    END NODES (Comment) FROM comment b JOIN ON r.dst = b.id,
  (Comment)-[REPLY_OF]->(Post) FROM comment_replyof_post r
    START NODES (Comment) FROM comment a JOIN ON a.id = r.src
    END NODES (Post) FROM post b JOIN ON r.dst = b.id,
  (Forum)-[CONTAINER_OF]->(Post) FROM forum_containerof_post r
    START NODES (Forum) FROM forum a JOIN ON a.id = r.src
    END NODES (Post) FROM post b JOIN ON r.dst = b.id,
  (Forum)-[HAS_MEMBER]->(Person) FROM forum_hasmember_person r
    START NODES (Forum) FROM forum a JOIN ON a.id = r.src
    END NODES (Person) FROM person b JOIN ON r.dst = b.id,
  (Forum)-[HAS_MODERATOR]->(Person) FROM forum_hasmoderator_person r
    START NODES (Forum) FROM forum a JOIN ON a.id = r.src
    END NODES (Person) FROM person b JOIN ON r.dst = b.id,
  (Person)-[HAS_INTEREST]->(Tag) FROM person_hasinterest_tag r
    START NODES (Person) FROM person a JOIN ON a.id = r.src
    END NODES (Tag) FROM tag b JOIN ON r.dst = b.id,
  (Person)-[KNOWS]->(Person) FROM person_knows_person r (creationDate AS since)
    START NODES (Person) FROM person a JOIN ON a.id = r.src
    END NODES (Person) FROM person b JOIN ON r.dst = b.id,
  (Person)-[LIKES]->(Comment) FROM person_likes_comment r
    START NODES (Person) FROM person a JOIN ON a.id = r.src
    END NODES (Comment) FROM comment b JOIN ON r.dst = b.id,
  (Person)-[LIKES]->(Post) FROM person_likes_post r
    START NODES (Person) FROM person a JOIN ON a.id = r.src
    END NODES (Post) FROM post b JOIN ON r.dst = b.id,
  (Person)-[STUDY_AT]->(University) FROM person_studyat_organisation r
    START NODES (Person) FROM person a JOIN ON a.id = r.src
    END NODES (University) FROM university b JOIN ON r.dst = b.id,
  (Person)-[WORK_AT]->(Company) FROM person_workat_organisation r
    START NODES (Person) FROM person a JOIN ON a.id = r.src
    END NODES (Company) FROM company b JOIN ON r.dst = b.id,
  (Place)-[IS_PART_OF]->(Place) FROM place_ispartof_place r
    START NODES (Place) FROM place a JOIN ON a.id = r.src
    END NODES (Place) FROM place b JOIN ON r.dst = b.id,
  (Tag)-[HAS_TYPE]->(TagClass) FROM tag_hastype_tagclass r
    START NODES (Tag) FROM tag a JOIN ON a.id = r.src
    END NODES (TagClass) FROM tagclass b JOIN ON r.dst = b.id,
  (TagClass)-[IS_SUBCLASS_OF]->(TagClass) FROM tagclass_issubclassof_tagclass r
    START NODES (TagClass) FROM tagclass a JOIN ON a.id = r.src
    END NODES (TagClass) FROM tagclass b JOIN ON r.dst = b.id
)
